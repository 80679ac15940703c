/* Calls the libraries' functions by address. It links none, since two of them are optional. */
#include "native.h"

enum { MOST_PARAMETERS = 12 };

typedef struct c_function {
    const char *name;
    void (*run)(void *address, const c_value *arguments, c_value *result);
    const c_type *result; /* NULL for a status, whose posenc_error is a further parameter */
    c_field parameters[MOST_PARAMETERS];
    int count;
    void *address;
} c_function;

#include "declarations.inc"

static PyObject *errors_by_status;

PyObject *refuse(posenc_status status, const char *format, ...) {
    PyErr_Clear();
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(
        PyTuple_GetItem(errors_by_status, status < PyTuple_Size(errors_by_status) ? status : 0),
        format, arguments);
    va_end(arguments);
    return NULL;
}

/* An argument of `...` stands for an output. A function with a status returns a list of those. */
static PyObject *run(const c_function *function, PyObject *const *arguments, block **blocks) {
    c_value values[MOST_PARAMETERS + 1] = {0}, result = {0};
    for (int i = 0; i < function->count; i++) {
        const c_field *given = &function->parameters[i];
        if (arguments[i] == Py_Ellipsis && given->type->kind == POINTER
                ? !(values[i].pointer = allocate(given->type->target, 1, blocks))
                : !store(given->name, given->type, arguments[i], &values[i], blocks)) {
            return NULL;
        }
    }
    posenc_error error;
    values[function->count].pointer = &error;
    PyThreadState *state = PyEval_SaveThread();
    function->run(function->address, values, &result);
    PyEval_RestoreThread(state);
    if (function->result) {
        return load(function->result, &result);
    }
    if (result.int32 != POSENC_OK) {
        return refuse(result.int32, "%s", error.message);
    }
    PyObject *outputs = PyList_New(0);
    for (int i = 0; outputs && i < function->count; i++) {
        if (arguments[i] == Py_Ellipsis) {
            PyObject *output = load(function->parameters[i].type->target, values[i].pointer);
            if (!output || PyList_Append(outputs, output) < 0) {
                Py_CLEAR(outputs);
            }
            Py_XDECREF(output);
        }
    }
    return outputs;
}

static PyObject *call(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    const c_function *function = PyCapsule_GetPointer(self, NULL);
    if (count != function->count) {
        return PyErr_Format(PyExc_TypeError, "%s takes %d arguments", function->name,
                            function->count);
    }
    block *blocks = NULL;
    PyObject *result = run(function, arguments, &blocks);
    for (block *next = NULL; blocks; blocks = next) {
        next = blocks->next;
        PyMem_Free(blocks);
    }
    return result;
}

#define FAST(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL

static PyObject *bind_function(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static PyMethodDef definition = {"call", FAST(call)};
    const char *name = NULL;
    PyObject *find = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &find)) {
        return NULL;
    }
    c_function *function = functions;
    while (function->name && strcmp(function->name, name) != 0) {
        function++;
    }
    if (!function->name) {
        return PyErr_Format(PyExc_AttributeError, "the headers declare no %s", name);
    }
    PyObject *address = PyObject_CallFunction(find, "s", name);
    if (!address) {
        return NULL;
    }
    function->address = PyLong_AsVoidPtr(address);
    Py_DECREF(address);
    PyObject *capsule = PyCapsule_New(function, NULL, NULL);
    PyObject *bound = capsule ? PyCFunction_New(&definition, capsule) : NULL;
    Py_XDECREF(capsule);
    return bound;
}

static PyMethodDef methods[] = {
    {"bind", bind_function, METH_VARARGS, NULL},
    {"read_layouts", read_layouts, METH_O, NULL},
    {"make_view", FAST(make_view)},
    {0},
};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "posenc._native",
                                     .m_size = -1, .m_methods = methods};
    PyObject *errors = PyImport_ImportModule("posenc.errors");
    errors_by_status = errors ? PyObject_GetAttrString(errors, "BY_STATUS") : NULL;
    Py_XDECREF(errors);
    view_type = errors_by_status ? (PyTypeObject *)PyType_FromSpec(&view_spec) : NULL;
    PyObject *module = view_type ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddType(module, view_type) < 0) {
        Py_CLEAR(module);
    }
    return module;
}
