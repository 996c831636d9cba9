package frame

import "strconv"

// Nested indexes raw and its member called name in one pass.
// Text that is not valid JSON gives two zero Objects.
func Nested(raw []byte, name string) (outer, inner Object) {
	s := newScanner(raw)
	defer s.release()
	outer, err := s.nested(name, &inner)
	if err != nil {
		return Object{}, Object{}
	}
	return outer, inner
}

// Int is a member's number without its fraction, or 0 if it is not a number.
func (o Object) Int(key string) int64 {
	raw := o.Get(key)
	if raw == nil {
		return 0
	}
	if whole, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return whole
	}
	number, _ := strconv.ParseFloat(string(raw), 64)
	return int64(max(min(number, 1<<62), -1<<62))
}
