package posenc_test

import (
	"fmt"
	"log"

	"libposenc/posenc"
)

func Example() {
	rope, err := posenc.NewRope(posenc.RopeOptions{Layout: posenc.LayoutHalf, Dim: 4})
	if err != nil {
		log.Fatal(err)
	}
	defer rope.Close()

	buffer := []float32{1, 2, 3, 4}
	q, err := posenc.NewView(buffer, posenc.BSHD(1, 1, 1, 4)) // batch, seq, heads, dim
	if err != nil {
		log.Fatal(err)
	}
	if err := rope.Apply(q, q, 1); err != nil { // in place, after one cached token
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", buffer)
	// Output: [-1.984 1.960 2.462 4.020]
}
