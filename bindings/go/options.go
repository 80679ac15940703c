package posenc

import (
	"reflect"
	"unsafe"

	"libposenc/posenc/internal/mirror"
)

// AllThreads, as the Threads of a handle's options, allows OpenMP's default number of threads.
//
// A handle uses one thread unless it is told otherwise, because OpenMP keeps a pool for each OS
// thread that calls it, and goroutines move between OS threads. Call a handle that has more from
// one goroutine that has called [runtime.LockOSThread].
const AllThreads = -1

// options makes the C struct of the type kind from a struct of options, as package mirror pairs them.
func (s *scope) options(kind reflect.Type, options reflect.Value) (unsafe.Pointer, error) {
	raw := unsafe.Pointer(&allocate[byte](s, int(kind.Size()))[0])
	c := mirror.Sized(reflect.NewAt(kind, raw))
	for i, field := range reflect.VisibleFields(options.Type()) {
		to, from := mirror.Field(c, field.Name), options.Field(i)
		var pointer unsafe.Pointer
		var err error
		switch {
		case field.Name == "Threads" && from.Int() == AllThreads:
		case field.Name == "Threads" && from.IsZero(), from.Kind() == reflect.Bool && from.Bool():
			to.SetInt(1)
		case from.IsZero(), from.Kind() == reflect.Slice && from.Len() == 0:
		case to.Kind() == reflect.Int32:
			to.SetInt(int64(mirror.Int32(from.Int())))
		case to.Kind() != reflect.Pointer:
			to.Set(from.Convert(to.Type()))
		case field.Type == reflect.TypeFor[View]():
			pointer = unsafe.Pointer(s.view(from.Interface().(View)))
		case from.Kind() == reflect.Struct:
			pointer, err = s.options(to.Type().Elem(), from)
		default:
			count := mirror.Field(c, field.Tag.Get("count"))
			if count.IsZero() {
				count.SetInt(int64(from.Len()))
			}
			pointer = from.UnsafePointer()
			s.pinner.Pin(pointer)
			err = checkLength(field.Name, from.Len(), int(count.Int()), "as many as "+field.Tag.Get("count"))
		}
		if err != nil {
			return nil, err
		}
		if pointer != nil {
			*(*unsafe.Pointer)(to.Addr().UnsafePointer()) = pointer
		}
	}
	return raw, nil
}
