// Package testkit holds what the tests of both packages share.
package testkit

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"libposenc/posenc/internal/handle"
)

// Must returns a value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test on an error.
func OK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails requires an error of a kind, whose message has certain words.
func Fails(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %#v, want %v with %q", err, kind, words)
	}
}

// Err drops a value, and keeps its error.
func Err[T any](_ T, err error) error { return err }

// Equal requires two values to be deeply equal.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Ratio requires a frequency or an amplitude to be right to a relative 2e-6.
func Ratio(t *testing.T, got, want float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= 2e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Closed requires a nil and a zero T to be closed: Close does nothing, a worker is closed too, and each
// other method fails.
func Closed[T any](t *testing.T) {
	t.Helper()
	for _, owner := range []reflect.Value{reflect.ValueOf((*T)(nil)), reflect.ValueOf(new(T))} {
		for i := range owner.NumMethod() {
			name, method := owner.Type().Method(i).Name, owner.Method(i)
			arguments := make([]reflect.Value, method.Type().NumIn())
			for j := range arguments {
				arguments[j] = reflect.Zero(method.Type().In(j))
			}
			results, want := method.Call(arguments), handle.ErrClosed
			if name == "Worker" {
				Equal(t, results[0].Interface().(*T), new(T))
				continue
			}
			if name == "Close" {
				want = nil
			}
			if got, _ := results[len(results)-1].Interface().(error); got != want {
				t.Errorf("%v.%s gives %v, want %v", owner.Type(), name, got, want)
			}
		}
	}
}

// ABI returns the lines of the C headers' listing, split into fields.
func ABI(module string) (rows [][]string) {
	listing := Must(exec.Command(filepath.Join(module, "../testing/list-abi.sh")).Output())
	for _, line := range strings.Split(strings.TrimSpace(string(listing)), "\n") {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

// Source returns the text of the module's two packages, without their tests.
func Source(module string) (source string) {
	for _, pattern := range []string{"*.go", "config/*.go"} {
		for _, path := range Must(filepath.Glob(filepath.Join(module, pattern))) {
			if !strings.HasSuffix(path, "_test.go") {
				source += string(Must(os.ReadFile(path)))
			}
		}
	}
	return source
}

// OfConfigs reports whether a struct is one of posenc/config.h.
var OfConfigs = regexp.MustCompile(`^posenc_(config|segment|positions)`).MatchString

// Layouts requires cgo's form of each struct that is wanted to have the C compiler's layout.
func Layouts(t *testing.T, rows [][]string, wanted func(name string) bool, structs ...any) {
	types := map[string]reflect.Type{}
	for _, value := range structs {
		kind := reflect.TypeOf(value)
		types[strings.TrimPrefix(kind.Name(), "_Ctype_struct_")] = kind
	}
	for _, row := range rows {
		if row[0] != "struct" && row[0] != "field" || !wanted(row[1]) {
			continue
		}
		kind, known := types[row[1]]
		if !known {
			t.Fatalf("%s is not bound", row[1])
		}
		got, want := kind.Size(), row[2]
		if row[0] == "field" {
			// cgo puts an underscore before a name that is one of Go's keywords.
			field, _ := kind.FieldByNameFunc(func(name string) bool { return name == row[2] || name == "_"+row[2] })
			got, want = field.Offset, row[3]
		}
		if strconv.Itoa(int(got)) != want {
			t.Errorf("%v: Go has %d", row, got)
		}
	}
}
