package posenc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestStructsHaveTheHeadersLayouts(t *testing.T) {
	Layouts(t, ABI("."), func(name string) bool { return !OfConfigs(name) },
		_Ctype_posenc_error{}, _Ctype_posenc_tensor{}, _Ctype_posenc_call{},
		_Ctype_posenc_rope_options{}, _Ctype_posenc_rope_info{}, _Ctype_posenc_rope_tables{},
		_Ctype_posenc_sinusoidal_options{}, _Ctype_posenc_learned_options{},
		_Ctype_posenc_alibi_options{}, _Ctype_posenc_t5_options{},
		_Ctype_posenc_temperature_options{}, _Ctype_posenc_rerope_options{},
		_Ctype_posenc_norm{}, _Ctype_posenc_rope_part{})
}

func TestEveryDeclarationIsBound(t *testing.T) {
	source := Source(".")
	for _, row := range ABI(".") {
		pattern := `\bC\.` + row[1] + `\b`
		switch {
		case row[1] == "POSENC_VERSION":
			Equal(t, strconv.Itoa(Version()), row[2])
			continue
		case row[0] != "field":
		case row[2] == "reserved" || row[2] == "device" || row[2] == "status":
			continue // Zero, zero, and the same as the function's result.
		default:
			pattern = `\b` + row[2] + `:|\.` + row[2] + `\b`
		}
		if !regexp.MustCompile(pattern).MatchString(source) {
			t.Errorf("nothing uses %v", row)
		}
	}
}

// cgo takes each value from the headers, so all that can go wrong is to take another's.
func TestConstantsAreNamedAfterTheirValues(t *testing.T) {
	constants := regexp.MustCompile(`(\w+) +\w+ += C\.POSENC_(\w+)`).FindAllStringSubmatch(Source("."), -1)
	if len(constants) == 0 {
		t.Fatal("found no constants")
	}
	for _, match := range constants {
		want := strings.NewReplacer("ERROR_", "ERR", "_", "").Replace(match[2])
		Equal(t, strings.ToUpper(match[1]), want)
	}
}

func TestStructsSinceTheFirstReleaseCanGrow(t *testing.T) {
	fixed := strings.Fields(`Q8_0 Q4_0 CUDAFault
		Error Shape View Call RopeOptions RopeInfo Tables SinusoidalOptions LearnedOptions AlibiOptions
		T5Options TemperatureOptions ReropeOptions Info LayerInfo`)
	structs := regexp.MustCompile(`type ([A-Z]\w*) struct {\n\t(.*)`).FindAllStringSubmatch(Source("."), -1)
	Equal(t, len(structs) > len(fixed), true)
	for _, match := range structs {
		name, firstField := match[1], match[2]
		if !slices.Contains(fixed, name) && !strings.HasPrefix(firstField, "handle ") && firstField != "_ handle.Growing" {
			t.Errorf("%s does not start with handle.Growing", name)
		}
	}
}
