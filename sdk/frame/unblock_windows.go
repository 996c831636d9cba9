package frame

import "io"

// Unblock changes nothing on Windows, whose inherited pipes can only block.
func Unblock(out io.Writer, _ ...any) (_ io.Writer, restore func()) { return out, func() {} }
