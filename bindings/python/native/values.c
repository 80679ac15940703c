/* Converts between Python values and C types. Structs are dicts, and arrays are lists or views. */
#include "native.h"

void *allocate(const c_type *type, size_t count, block **blocks) {
    block *added = PyMem_Calloc(1, sizeof(block) + count * type->size);
    if (!added) {
        return PyErr_NoMemory();
    }
    added->next = *blocks;
    *blocks = added;
    bool grows = type->kind == STRUCT && strcmp(type->fields->name, "size") == 0;
    for (size_t i = 0; grows && i < count; i++) {
        *(uint32_t *)((char *)added->data + i * type->size) = (uint32_t)type->size;
    }
    return added->data;
}

static bool mistyped(const char *name, PyObject *value, const char *wanted) {
    PyErr_Format(PyExc_TypeError, "%s is %R; it must be %s", name, value, wanted);
    return false;
}

static bool store_integer(const char *name, size_t size, PyObject *value, void *to) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (number == -1 && PyErr_Occurred()) {
        return mistyped(name, value, "an integer");
    }
    if (overflow || (size == 4 && number != (int32_t)number)) {
        return refuse(POSENC_ERROR_RANGE, "%s is %S; it must fit in %zu bits", name, value,
                      8 * size);
    }
    c_value result = size == 4 ? (c_value){.int32 = (int32_t)number} : (c_value){.int64 = number};
    memcpy(to, &result, size);
    return true;
}

static bool store_fields(const c_type *type, PyObject *dict, char *to, block **blocks) {
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
        if (value == Py_None) {
            continue;
        }
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        const c_field *field = type->fields;
        while (name && field->name && (*field->name != *name || strcmp(field->name, name) != 0)) {
            field++;
        }
        if (!name || !field->name) {
            return PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", key);
        }
        if (!store(name, field->type, value, to + field->offset, blocks)) {
            return false;
        }
    }
    return true;
}

static bool store_pointer(const char *name, const c_type *target, PyObject *value, void **to,
                          block **blocks) {
    if (Py_IS_TYPE(value, view_type)) {
        posenc_tensor *tensor = &((view *)value)->tensor;
        *to = target == &type_posenc_tensor ? tensor : tensor->data;
    } else if (PyLong_Check(value)) {
        *to = PyLong_AsVoidPtr(value);
        return *to || !PyErr_Occurred();
    } else if (PyList_Check(value)) {
        char *items = *to = allocate(target, (size_t)PyList_Size(value), blocks);
        for (Py_ssize_t i = 0; items && i < PyList_Size(value); i++, items += target->size) {
            if (!store(name, target, PyList_GetItem(value, i), items, blocks)) {
                return false;
            }
        }
        return items;
    } else if (value != Py_None) {
        *to = allocate(target, 1, blocks);
        return *to && store(name, target, value, *to, blocks);
    }
    return true;
}

bool store(const char *name, const c_type *type, PyObject *value, void *to, block **blocks) {
    const view *given = Py_IS_TYPE(value, view_type) ? (view *)value : NULL;
    if (given && given->run && !given->takes_runs) {
        return refuse(POSENC_ERROR_INVALID, "%s has channels %lld apart; they must be contiguous",
                      name, (long long)given->run_stride);
    }
    switch (type->kind) {
    case INTEGER:
        return store_integer(name, type->size, value, to);
    case REAL:
        *(double *)to = PyFloat_AsDouble(value);
        return !PyErr_Occurred() || mistyped(name, value, "a number");
    case TEXT:
        if (PyBytes_Check(value)) { /* which raises if there is a NUL within */
            return PyBytes_AsStringAndSize(value, (char **)to, NULL) == 0;
        }
        return store_pointer(name, type->target, value, (void **)to, blocks);
    case POINTER:
        return store_pointer(name, type->target, value, (void **)to, blocks);
    default:
        if (type == &type_posenc_tensor && given) {
            *(posenc_tensor *)to = given->tensor;
            return true;
        }
        return type->kind == STRUCT && PyDict_Check(value) ? store_fields(type, value, to, blocks)
                                                           : mistyped(name, value, "a C value");
    }
}

static PyObject *load_fields(const c_type *type, const char *from) {
    PyObject *dict = PyDict_New();
    for (const c_field *field = type->fields; dict && field->name; field++) {
        PyObject *value = load(field->type, from + field->offset);
        if (!value || PyDict_SetItemString(dict, field->name, value) < 0) {
            Py_CLEAR(dict);
        }
        Py_XDECREF(value);
    }
    return dict;
}

PyObject *load(const c_type *type, const void *from) {
    switch (type->kind) {
    case INTEGER:
        return PyLong_FromLongLong(type->size == 4 ? *(const int32_t *)from
                                                   : *(const int64_t *)from);
    case REAL:
        return PyFloat_FromDouble(*(const double *)from);
    case TEXT: /* "%s" replaces what is not UTF-8 */
        return *(char *const *)from ? PyUnicode_FromFormat("%s", *(char *const *)from)
                                    : Py_NewRef(Py_None);
    case POINTER:
        return PyLong_FromVoidPtr(*(void *const *)from);
    case STRUCT:
        return load_fields(type, from);
    default:
        return Py_NewRef(Py_None);
    }
}
