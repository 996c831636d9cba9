package frame

import "io"

// tryWriter writes nothing, as any write to a pipe can block here.
func tryWriter(io.Writer) func([]byte) int { return tryNothing }
