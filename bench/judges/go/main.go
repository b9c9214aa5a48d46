// The Go judge: go/ast for definitions, and go/types for uses and errors.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
)

type request struct {
	Ask, Root, Path, Text string
	Start, End            int
}

type object = map[string]any

func main() {
	answers := map[string]func(request) any{"outline": outline, "resolve": resolve, "check": check}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var asked request
		if err := in.Decode(&asked); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(answers[asked.Ask](asked)); err != nil {
			log.Fatal(err)
		}
	}
}
