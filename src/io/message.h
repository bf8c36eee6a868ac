/* Builds the text of an error, in which a long value is cut short. */
#ifndef TC_IO_MESSAGE_H
#define TC_IO_MESSAGE_H

#include "cpy/python.h"

/* In characters. */
enum { TC_SHOWN_VALUE = 200, TC_SHOWN_CAUSE = 1000 };

/* After a failure, adding does nothing, and tc_message_close returns NULL. */
typedef struct {
    char *data; /* UTF-8 that may have surrogates; NULL after a failure */
    size_t size, capacity;
    char first[256];
} tc_message;

TC_INLINE void tc_message_open(tc_message *message) {
    message->data = message->first;
    message->size = 0;
    message->capacity = sizeof message->first;
}

void tc_message_add(tc_message *message, const char *text);
void tc_message_add_number(tc_message *message, unsigned long long number);

/* Adds up to `most` characters of a str, and "..." if it has more. */
void tc_message_add_str(tc_message *message, PyObject *str, Py_ssize_t most);

/* The same for the repr of any object. */
void tc_message_add_repr(tc_message *message, PyObject *object, Py_ssize_t most);

/* Returns the str, and frees the message. */
PyObject *tc_message_close(tc_message *message);

/* As PyUnicode_FromFormatV, but %U, %R and %S show TC_SHOWN_VALUE characters at most. A format that
 * starts with "Expected" describes a type and quotes no input, so nothing in it is cut. */
PyObject *tc_message_format(const char *format, va_list arguments);

#endif
