package frame

// Unblock changes nothing on Windows, whose inherited pipes can only block.
func Unblock[Stream any](stream Stream, _ ...any) (_ Stream, restore func()) {
	return stream, func() {}
}
