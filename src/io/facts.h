/* What is known of an error, kept cheaply in C. A DecodeError holds this as `_facts`, and
 * tercel._errors makes attributes and notes of it when someone reads them. It never refers to the
 * input, which may be large, or change. Only fault.c uses it. */
#ifndef TC_IO_FACTS_H
#define TC_IO_FACTS_H

#include "io/fault.h"
#include "io/message.h"

/* How many bytes of text are kept on either side of the position. */
enum { TC_EXCERPT_REACH = 40 };

typedef struct {
    tc_step kind;
    size_t index;
    PyObject *label; /* NULL if `index` is the label */
} tc_path_step;

typedef struct {
    PyObject ob_base;
    tc_path_step *steps; /* innermost first */
    size_t step_count, step_capacity;
    size_t given_steps; /* how many of the innermost came from a tercel.Invalid */
    const char *code, *context_key;
    PyObject *context; /* the dict; or with a `context_key`, its one value; or NULL */
    PyObject *choices, *reasons;
    Py_ssize_t position;     /* -1 where there is none */
    Py_ssize_t line, column; /* from 1; 0 where there is no text */
    bool has_fixed_message;  /* nothing was filled into it */
    uint8_t before, after;   /* the sizes of the two parts of `excerpt` */
    char excerpt[2 * TC_EXCERPT_REACH];
    tc_path_step first_steps[4];
} tc_facts;

/* A position in a text, with the line breaks and the characters of its line that precede it. */
typedef struct {
    size_t at, line_start;
    Py_ssize_t breaks, characters;
} tc_text_cursor;

int tc_facts_init(void);
PyObject *tc_facts_new(void);

/* Adds the next step outwards. `label` is borrowed. */
bool tc_facts_add_step(tc_facts *facts, tc_step kind, size_t index, PyObject *label);

/* Drops what may have come from inside the value: the steps from the first key on, and reasons. */
void tc_facts_conceal(tc_facts *facts);

/* Finds the line, the column and the excerpt. The cursor must not be past the position, and is left
 * there. */
void tc_facts_locate(tc_facts *facts, tc_text_cursor *cursor, const uint8_t *text, size_t size);

/* Adds " - at `$.a[0]`". Its plain twin is `message_path` in tercel._errors.wording. */
void tc_facts_spell_path(const tc_facts *facts, tc_message *message);

#endif
