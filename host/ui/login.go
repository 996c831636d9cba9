package ui

import (
	"context"
	"net/http"

	"github.com/clawmcp/clawmcp/host/oauth"
)

// A loginStart says where the user approves.
type loginStart struct {
	URL string `json:"url"`
	// Listening says that the browser's return will finish the login. If not, the user must paste where it ends.
	Listening bool `json:"listening"`
}

// login ends when the login does, and gives it up if the page hangs up.
func (s *Server) login(r *http.Request, in named, emit func(any)) error {
	defer s.announce()
	_, server, err := s.find(in.Server)
	if err != nil {
		return err
	}
	login, err := s.options.Doctor.Logins.Begin(r.Context(), server)
	if err != nil {
		return err
	}
	defer login.Close()
	emit(loginStart{login.URL, login.ListenErr == nil})
	return login.Wait(r.Context(), func(err error) { s.log.Warn("ignored a visit to the callback", "error", err) })
}

type finishRequest struct {
	named
	// Code is the address that the browser ended on, or the code in it.
	Code string `json:"code"`
}

func (s *Server) finishLogin(ctx context.Context, in finishRequest) (none, error) {
	_, server, err := s.find(in.Server)
	if err != nil {
		return none{}, err
	}
	return none{}, s.options.Doctor.Logins.Finish(ctx, server, in.Code)
}

func (s *Server) logout(ctx context.Context, in named) (none, error) {
	defer s.announce()
	_, server, err := s.find(in.Server)
	if err == nil {
		err = oauth.CheckStored(server)
	}
	if err != nil {
		return none{}, err
	}
	return none{}, s.options.Doctor.Logins.Logout(ctx, server)
}
