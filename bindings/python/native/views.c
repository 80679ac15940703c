/* Describes an array as a posenc_tensor, by the letters that spell its dimensions. */
#include "native.h"

#include <structmember.h>

#define MEMBER(name, type)                                                                         \
    { #name, type, offsetof(view, tensor.name), 0, NULL }

static PyMemberDef members[] = {
    MEMBER(dtype, T_INT),
    MEMBER(batch, T_LONGLONG),
    MEMBER(seq, T_LONGLONG),
    MEMBER(heads, T_LONGLONG),
    MEMBER(dim, T_LONGLONG),
    MEMBER(batch_stride, T_LONGLONG),
    MEMBER(seq_stride, T_LONGLONG),
    MEMBER(head_stride, T_LONGLONG),
    {"run", T_LONGLONG, offsetof(view, run), READONLY, NULL},
    {"run_stride", T_LONGLONG, offsetof(view, run_stride), READONLY, NULL},
    {"takes_runs", T_BOOL, offsetof(view, takes_runs), 0, NULL},
    {"array", T_OBJECT, offsetof(view, array), READONLY, NULL},
    {0},
};

static void release(PyObject *self) {
    Py_XDECREF(((view *)self)->array);
    PyObject_Free(self);
    Py_DECREF(view_type);
}

static PyType_Slot slots[] = {
    {Py_tp_dealloc, __extension__(void *) release}, {Py_tp_members, members}, {0}};
PyType_Spec view_spec = {"posenc._native.View", sizeof(view), 0, Py_TPFLAGS_DEFAULT, slots};
PyTypeObject *view_type;

/* The arguments of make_view. Only a tensor has those from CAPSULE on. */
enum { NAME, ARRAY, DIMS, DTYPE, WRITES, CAPSULE, STORAGE_BYTES, STORAGE_OFFSET, ARGUMENT_COUNT };

/* Returns a letter for each dimension. Dims such as ".bsd" may lose their first letters. */
static const char *letters_of(PyObject *name, PyObject *dims, int ndim) {
    const char *letters = dims == Py_None ? "sd" : PyUnicode_AsUTF8AndSize(dims, NULL);
    if (!letters) {
        return NULL;
    }
    int count = (int)strlen(letters);
    if (letters[0] == '.' && ndim < count) {
        return letters + count - ndim;
    }
    if (ndim != count || letters[0] == '.') {
        bool given = dims != Py_None && letters[0] != '.';
        refuse(POSENC_ERROR_INVALID,
               given ? "%U has %d dimensions, and so is not %R"
                     : "%U has %d dimensions, so give dims, such as 'bshd', 'bhsd' or 'shd'",
               name, ndim, dims);
        return NULL;
    }
    return letters;
}

static PyObject *new_view(PyObject *const *arguments, const array_layout *layout) {
    static const char axes[] = "bshdx"; /* With an x, d counts runs of x channels. */
    PyObject *name = arguments[NAME];
    const char *letters = letters_of(name, arguments[DIMS], (int)layout->ndim);
    if (!letters) {
        return NULL;
    }
    int64_t sizes[] = {1, 1, 1, 1, 1}, strides[] = {0, 0, 0, 0, 1};
    bool empty = false, aligned = layout->address % layout->itemsize == 0;
    for (int i = 0; i < layout->ndim; i++) {
        /* A sixth letter is unknown or repeated, so no dimension past MOST_DIMS is read. */
        const char *axis = strchr(axes, letters[i]);
        if (!axis || strchr(letters, letters[i]) != letters + i) {
            return refuse(POSENC_ERROR_INVALID,
                          "dims is '%s'; it must be distinct letters of 'bshd'", letters);
        }
        sizes[axis - axes] = layout->shape[i];
        if (layout->shape[i] != 1) { /* Libraries give any stride to an axis of one entry. */
            strides[axis - axes] = layout->strides[i] / layout->itemsize;
            aligned &= layout->strides[i] % layout->itemsize == 0;
        }
        empty |= layout->shape[i] == 0;
    }
    if (!empty && !aligned) {
        return refuse(POSENC_ERROR_INVALID,
                      "%U is not aligned to its elements, as can happen in a memory-mapped "
                      "checkpoint; copy() or clone() it",
                      name);
    }
    if (!empty && strides[4] != 1) {
        return refuse(POSENC_ERROR_INVALID, "%U has runs whose channels are apart", name);
    }
    bool has_runs = !empty && sizes[3] > 1 && strides[3] != sizes[4];
    int32_t dtype = (int32_t)PyLong_AsLong(arguments[DTYPE]);
    view *result = PyErr_Occurred() ? NULL : PyObject_New(view, view_type);
    if (result) {
        void *data = (void *)(intptr_t)layout->address; // NOLINT(performance-no-int-to-ptr)
        result->tensor = (posenc_tensor){
            data,       dtype,      0,         sizes[0], sizes[1], sizes[2], sizes[3] * sizes[4],
            strides[0], strides[1], strides[2]};
        result->run = has_runs ? sizes[4] : 0;
        result->run_stride = has_runs ? strides[3] : 0;
        result->takes_runs = false;
        result->array = Py_NewRef(arguments[ARRAY]);
    }
    return (PyObject *)result;
}

/* The bytes from the first element to the end of the last, or INT64_MIN if there is none. */
static int64_t extent(const array_layout *layout) {
    int64_t bytes = layout->itemsize;
    for (int i = 0; i < layout->ndim && i < MOST_DIMS; i++) {
        if (layout->shape[i] == 0) {
            return INT64_MIN;
        }
        bytes += (layout->shape[i] - 1) * layout->strides[i];
    }
    return bytes;
}

PyObject *make_view(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    bool is_tensor = count == ARGUMENT_COUNT;
    if (!is_tensor && count != CAPSULE) {
        return PyErr_Format(PyExc_TypeError, "it takes %d or %d arguments", CAPSULE,
                            ARGUMENT_COUNT);
    }
    array_layout layout;
    if (is_tensor ? !read_dlpack(arguments[ARRAY], arguments[CAPSULE], &layout)
                  : !read_buffer(arguments[ARRAY], &layout)) {
        return NULL;
    }
    if (layout.read_only && arguments[WRITES] == Py_True) {
        return refuse(POSENC_ERROR_INVALID, "%U is read-only", arguments[NAME]);
    }
    if (is_tensor) {
        Py_ssize_t room = PyLong_AsSsize_t(arguments[STORAGE_BYTES]);
        int64_t start = PyLong_AsSsize_t(arguments[STORAGE_OFFSET]) * layout.itemsize;
        if (extent(&layout) > room - start) {
            return refuse(POSENC_ERROR_RANGE, "%U reaches outside the %zd bytes of its buffer",
                          arguments[NAME], room);
        }
    }
    return new_view(arguments, &layout);
}
