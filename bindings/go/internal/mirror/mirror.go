// Package mirror pairs the fields of a Go struct with those of a C struct, whose names are the same
// but for case and underscores. A slice's tag `count:"name"` names the C field that holds its length.
//
// It uses reflection, so it serves options and queries, and not the arguments of a step.
package mirror

import "C"

import (
	"math"
	"reflect"
	"strings"

	"libposenc/posenc/internal/handle"
)

// Field returns a C struct's field, which can be set though cgo does not export it.
func Field(c reflect.Value, name string) reflect.Value {
	field := c.FieldByNameFunc(func(other string) bool {
		return strings.EqualFold(strings.ReplaceAll(other, "_", ""), name)
	})
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// Sized returns the C struct that raw points to, with its size set if it is one that grows.
func Sized(raw reflect.Value) reflect.Value {
	if kind := raw.Type().Elem(); kind.Field(0).Name == "size" {
		Field(raw.Elem(), "size").SetUint(uint64(kind.Size()))
	}
	return raw.Elem()
}

// Query has fill write a growing C struct about h's object, and returns a copy that points to none
// of C's memory. Views stay zero, since they are the caller's own.
func Query[T, Raw any](h *handle.Handle, fill func(*Raw) error) (result T, err error) {
	raw := new(Raw)
	c := Sized(reflect.ValueOf(raw))
	err = h.Use(func() error {
		if err = fill(raw); err == nil {
			read(reflect.ValueOf(&result).Elem(), c)
		}
		return err
	})
	return result, err
}

func read(result, c reflect.Value) {
	for i, field := range reflect.VisibleFields(result.Type()) {
		switch to, from := result.Field(i), Field(c, field.Name); {
		case to.Kind() == reflect.Bool:
			to.SetBool(!from.IsZero())
		case from.IsZero():
		case to.Kind() == reflect.String:
			to.SetString(C.GoString((*C.char)(from.UnsafePointer())))
		case to.Kind() == reflect.Slice:
			array := reflect.ArrayOf(int(Field(c, field.Tag.Get("count")).Int()), to.Type().Elem())
			to.Set(reflect.AppendSlice(to, reflect.NewAt(array, from.UnsafePointer()).Elem().Slice(0, array.Len())))
		default:
			to.Set(from.Convert(to.Type()))
		}
	}
}

// Int32 saturates, so that a value that is too large is refused instead of wrapping round.
func Int32[T int | int64](value T) int32 { return int32(min(max(value, math.MinInt32), math.MaxInt32)) }
