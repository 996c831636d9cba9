//go:build unix

package keeper

import (
	"io"
	"strconv"
	"time"
)

// A Job is the program that a keeper runs. It comes over the control socket, so
// that its environment does not act on the keeper. No string may hold a NUL.
type Job struct {
	Path, Dir string
	Args, Env []string
	// Grace is how long the leader has to exit by itself once the parent has let go.
	Grace time.Duration
	// Scratch is a folder to remove at the end, if any.
	Scratch string
	// Shared says that the keeper may hold other trees too.
	Shared bool
}

// sizeDigits is the width of the decimal size that comes before an encoded job.
const sizeDigits = 10

// Encode gives the job as the keeper reads it: its size, then fields that each end in NUL.
func (j Job) Encode() []byte {
	head := []string{j.Path, j.Dir, j.Scratch, strconv.Itoa(int(j.Grace.Milliseconds())), strconv.Itoa(len(j.Args)), strconv.FormatBool(j.Shared)}
	data := []byte("0000000000")
	for _, fields := range [][]string{head, j.Args, j.Env} {
		for _, field := range fields {
			data = append(append(data, field...), 0)
		}
	}
	size := strconv.Itoa(len(data) - sizeDigits)
	copy(data[sizeDigits-len(size):], size)
	return data
}

func readJob(r io.Reader) (Job, bool) {
	digits := make([]byte, sizeDigits)
	_, _ = io.ReadFull(r, digits) // a short read leaves NULs, which are no number
	size, err := strconv.Atoi(string(digits))
	if err != nil {
		return Job{}, false
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return Job{}, false
	}
	f := split(data, 0)
	grace, _ := strconv.Atoi(f[3])
	args, _ := strconv.Atoi(f[4])
	return Job{
		Path: f[0], Dir: f[1], Scratch: f[2], Grace: time.Duration(grace) * time.Millisecond,
		Shared: f[5] == "true", Args: f[6 : 6+args], Env: f[6+args:],
	}, true
}

// split returns the fields that end in sep. Importing strings would delay the keeper's init.
func split(data []byte, sep byte) []string {
	var fields []string
	start := 0
	for i, b := range data {
		if b == sep {
			fields, start = append(fields, string(data[start:i])), i+1
		}
	}
	return fields
}
