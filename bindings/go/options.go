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

// structs makes an array of C structs of the type kind, from a slice of Go's structs or from one.
func (s *scope) structs(kind reflect.Type, from reflect.Value) (unsafe.Pointer, error) {
	if from.Kind() == reflect.Struct {
		from = reflect.Append(reflect.Zero(reflect.SliceOf(from.Type())), from)
	}
	size := int(kind.Size())
	raw := allocate[byte](s, from.Len()*size)
	for i := range from.Len() {
		if err := s.fill(mirror.Sized(reflect.NewAt(kind, unsafe.Pointer(&raw[i*size]))), from.Index(i)); err != nil {
			return nil, err
		}
	}
	return unsafe.Pointer(&raw[0]), nil
}

// fill copies options into the C struct c, as package mirror pairs their fields.
func (s *scope) fill(c, options reflect.Value) error {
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
		case to.Type().Elem().Kind() == reflect.Struct:
			pointer, err = s.structs(to.Type().Elem(), from)
		default:
			pointer = from.UnsafePointer()
			s.pin(pointer)
		}
		if name := field.Tag.Get("count"); name != "" && pointer != nil {
			count := mirror.Field(c, name)
			if count.IsZero() {
				count.SetInt(int64(from.Len()))
			}
			err = checkLength(field.Name, from.Len(), int(count.Int()), "as many as "+name)
		}
		if err != nil {
			return err
		}
		if pointer != nil {
			*(*unsafe.Pointer)(to.Addr().UnsafePointer()) = pointer
		}
	}
	return nil
}
