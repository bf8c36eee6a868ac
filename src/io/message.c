#include "io/message.h"

#include "cpy/str.h"

static void release(tc_message *message) {
    if (message->data != message->first) PyMem_Free(message->data);
    message->data = NULL;
}

static bool grow(tc_message *message, size_t more) {
    size_t capacity = 2 * (message->size + more);
    char *data = PyMem_Malloc(capacity);
    if (data)
        memcpy(data, message->data, message->size);
    else
        PyErr_NoMemory();
    release(message);
    message->data = data;
    message->capacity = capacity;
    return data != NULL;
}

static void add_bytes(tc_message *message, const void *text, size_t size) {
    if (!message->data || (size > message->capacity - message->size && !grow(message, size)))
        return;
    memcpy(message->data + message->size, text, size);
    message->size += size;
}

void tc_message_add(tc_message *message, const char *text) {
    add_bytes(message, text, strlen(text));
}

void tc_message_add_number(tc_message *message, unsigned long long number) {
    char digits[20], *end = digits + sizeof digits, *p = end;
    do *--p = (char)('0' + number % 10);
    while (number /= 10);
    add_bytes(message, p, (size_t)(end - p));
}

static void add_signed(tc_message *message, long long number) {
    if (number < 0) tc_message_add(message, "-");
    tc_message_add_number(message,
                          number < 0 ? 0 - (unsigned long long)number : (unsigned long long)number);
}

void tc_message_add_str(tc_message *message, PyObject *str, Py_ssize_t most) {
    if (!message->data) return;
    Py_ssize_t length = PyUnicode_GET_LENGTH(str), shown = length < most ? length : most;
    if (PyUnicode_IS_COMPACT_ASCII(str)) {
        add_bytes(message, tc_str_ascii(str), (size_t)shown);
    } else {
        PyObject *part = PyUnicode_Substring(str, 0, shown);
        if (part) Py_SETREF(part, PyUnicode_AsEncodedString(part, "utf-8", "surrogatepass"));
        if (part)
            add_bytes(message, PyBytes_AS_STRING(part), (size_t)PyBytes_GET_SIZE(part));
        else
            release(message);
        Py_XDECREF(part);
    }
    if (shown < length) tc_message_add(message, "...");
}

/* Steals the str, which is NULL after a failure. */
static void add_made_str(tc_message *message, PyObject *str, Py_ssize_t most) {
    if (str)
        tc_message_add_str(message, str, most);
    else
        release(message);
    Py_XDECREF(str);
}

void tc_message_add_repr(tc_message *message, PyObject *object, Py_ssize_t most) {
    if (!message->data) return;
    bool is_long = (PyUnicode_CheckExact(object) || PyBytes_CheckExact(object)) &&
                   PyObject_Length(object) > most;
    PyObject *text = is_long ? PySequence_GetSlice(object, 0, most) : Py_NewRef(object);
    if (text) Py_SETREF(text, PyObject_Repr(text));
    add_made_str(message, text, most);
}

PyObject *tc_message_close(tc_message *message) {
    if (!message->data) return NULL;
    PyObject *str = PyUnicode_DecodeUTF8(message->data, (Py_ssize_t)message->size, "surrogatepass");
    release(message);
    return str;
}

/* Adds the argument for the conversion at `p`, which follows a '%'. Returns the conversion's end,
 * or NULL for one of the rare kinds. */
static const char *add_argument(tc_message *message, const char *p, va_list *arguments,
                                Py_ssize_t most) {
    if (*p == 's')
        tc_message_add(message, va_arg(*arguments, const char *));
    else if (*p == 'U')
        tc_message_add_str(message, va_arg(*arguments, PyObject *), most);
    else if (*p == 'R')
        tc_message_add_repr(message, va_arg(*arguments, PyObject *), most);
    else if (*p == 'S')
        add_made_str(message, PyObject_Str(va_arg(*arguments, PyObject *)), most);
    else if (*p == 'd')
        add_signed(message, va_arg(*arguments, int));
    else if (*p == 'z' && *++p == 'd')
        add_signed(message, va_arg(*arguments, Py_ssize_t));
    else if (p[-1] == 'z' && *p == 'u')
        tc_message_add_number(message, va_arg(*arguments, size_t));
    else if (*p == 'l' && *++p == 'l' && *++p == 'd')
        add_signed(message, va_arg(*arguments, long long));
    else
        return NULL;
    return p + 1;
}

PyObject *tc_message_format(const char *format, va_list arguments) {
    static const char of_type[] = "Expected";
    Py_ssize_t most = strncmp(format, of_type, strlen(of_type)) ? TC_SHOWN_VALUE : PY_SSIZE_T_MAX;
    tc_message message;
    tc_message_open(&message);
    va_list rest;
    va_copy(rest, arguments);
    const char *p = format;
    for (const char *mark; p && message.data && (mark = strchr(p, '%'));) {
        add_bytes(&message, p, (size_t)(mark - p));
        if (message.data) p = add_argument(&message, mark + 1, &rest, most);
    }
    va_end(rest);
    if (p) {
        tc_message_add(&message, p);
    } else {
        message.size = 0;
        add_made_str(&message, PyUnicode_FromFormatV(format, arguments), TC_SHOWN_CAUSE);
    }
    return tc_message_close(&message);
}
