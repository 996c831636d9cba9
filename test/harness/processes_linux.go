package harness

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A Descendant is a process below another.
type Descendant struct {
	PID     int
	Command string // its arguments, joined with spaces
}

// Below lists the living descendants of a process, each before its own.
func Below(pid int) []Descendant {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil {
			if parent, alive := parentOf(child); alive {
				children[parent] = append(children[parent], child)
			}
		}
	}
	var found []Descendant
	for queue := children[pid]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		found = append(found, Descendant{queue[0], CommandOf(queue[0])})
	}
	return found
}

// CommandOf is a process's arguments, joined with spaces, or "" if it has ended.
func CommandOf(pid int) string {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " "))
}

// Alive reports whether a process exists and is no zombie.
func Alive(pid int) bool {
	_, alive := parentOf(pid)
	return alive
}

func parentOf(pid int) (parent int, alive bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, false
	}
	var state string
	_, err = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return parent, err == nil && state != "Z" && state != "X"
}
