package frame

import "errors"

// Any read or write of a pipe can block here, so [descriptorOf] finds none to call these on.

func readNow(uintptr, []byte) (int, error)  { return 0, errors.ErrUnsupported }
func writeNow(uintptr, []byte) (int, error) { return 0, errors.ErrUnsupported }
