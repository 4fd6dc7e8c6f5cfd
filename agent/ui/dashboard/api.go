package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"tabwarden/agent/api"
)

const maxRequest = 1 << 20 // also of a message, and so of a paste

// call is a route that takes one JSON value, and answers with one or with an error as text.
func call[In, Out any](serve func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&in); err != nil {
			http.Error(w, "the request is not the JSON that this route takes: "+err.Error(), http.StatusBadRequest)
		} else if out, err := serve(r.Context(), in); err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else {
			reply(w, out)
		}
	})
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // It fails only if the page has gone.
}

// The page may do these. Those about tabs must name a session, and the agent then refuses any tab
// that is not that session's.
var (
	tabVerbs   = []api.Request{api.Show{}, api.Release{}, api.Close{}}
	otherVerbs = []api.Request{api.Pause{}, api.Resume{}, api.Done{}, api.Repair{}, api.Withdraw{}, api.KeepRunning{}}
)

// do returns only what was done, as a tab that has been taken back is the person's.
func (s *Server) do(ctx context.Context, request api.Message) ([]string, error) {
	switch header, err := api.HeaderOf(request); {
	case err != nil:
		return nil, err
	case header.Is(tabVerbs...) && header.Session == "":
		return nil, errors.New("name the tab's session")
	case !header.Is(tabVerbs...) && !header.Is(otherVerbs...):
		return nil, fmt.Errorf("the dashboard may not %.40q", header.Verb)
	}
	answer, err := s.Agent.Call(ctx, request)
	notes := api.Notes{Done: []string{}}
	if err == nil {
		err = json.Unmarshal(answer, &notes)
	}
	return notes.Done, err
}

// askPicture is the picture of the tab that goes with a write's ask.
func (s *Server) askPicture(ctx context.Context, id int) ([]byte, error) {
	status, err := s.Agent.Status(ctx)
	for _, ask := range status.Asks {
		if ask.ID == id && ask.Write != nil && ask.Write.Picture != nil {
			return ask.Write.Picture, nil
		}
	}
	return nil, cmp.Or(err, errors.New("this ask has no picture"))
}
