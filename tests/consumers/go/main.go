package main

import (
	"fmt"
	"log"
	"math"
	"os"

	"libposenc/posenc"
	"libposenc/posenc/config"
)

const tokens, prefill, heads, dim, width = 8, 5, 2, 64, heads * dim

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	q := make([]float32, tokens*width)
	for i := range q {
		q[i] = float32(i%width-50) / 16
	}

	model := must(config.Load(os.Args[1]))
	defer model.Close()
	rope := must(posenc.NewRope(must(model.RopeOptions(0))))
	defer rope.Close()
	rotate := func(first, count int) {
		view := must(posenc.NewView(q[first*width:], posenc.BSHD(1, count, heads, dim)))
		if err := rope.Apply(view, view, int64(first)); err != nil {
			log.Fatal(err)
		}
	}
	rotate(0, prefill)
	for token := prefill; token < tokens; token++ {
		rotate(token, 1)
	}

	for token := range tokens {
		for _, value := range q[token*width:][:width] {
			fmt.Printf("%08x", math.Float32bits(value))
		}
		fmt.Println()
	}
}
