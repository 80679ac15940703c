package posenc

import (
	"regexp"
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
		_Ctype_posenc_norm{}, _Ctype_posenc_rope_part{}, _Ctype_posenc_run{}, _Ctype_struct_posenc_part_arrays{},
		_Ctype_struct_posenc_relative_axis{}, _Ctype_posenc_relative_options{},
		_Ctype_posenc_relative_terms{}, _Ctype_posenc_relative_gradients{})
}

// A field is bound if it is named, or if a Go struct has a field for package mirror to pair it with.
func TestEveryDeclarationIsBound(t *testing.T) {
	source := Source(".")
	for _, row := range ABI(".") {
		pattern := `\b(C\.)?` + row[1] + `\b`
		switch {
		case row[1] == "POSENC_VERSION":
			Equal(t, strconv.Itoa(Version()), row[2])
			continue
		case strings.HasSuffix(row[1], "_apply"):
			continue // It is apply_ex with only an offset.
		case row[1] == "posenc_t5_weights":
			continue // T5.Weights returns the same view, which it was given.
		case row[0] == "struct":
			continue // Its fields follow.
		case row[1] == "posenc_part_arrays":
			continue // A plan pins its slices. On others, a run would be no faster than ApplyParts.
		case row[0] != "field":
		case strings.HasPrefix(row[2], "reserved") || row[2] == "device":
			continue // They are zero.
		default:
			pattern = `\b` + row[2] + `:|\.` + row[2] + `\b|(?i:[\t "]` + strings.ReplaceAll(row[2], "_", "") + `[ ,"])`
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
		want := strings.NewReplacer("ERROR_", "ERR", "ALONG_", "AXIS", "_", "").Replace(match[2])
		Equal(t, strings.ToUpper(match[1]), want)
	}
}
