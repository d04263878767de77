package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/server"
)

func (a *app) pageCommand() *cobra.Command {
	return showSettings(&cobra.Command{
		Use:   "page",
		Short: "Print a new link to the page, which works once",
		Long: `Print a new link to the page of each "engine serve" that shares the state
directory. A link signs in one tab, once, within 10 minutes.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			engines, err := a.engines()
			if err != nil {
				return err
			}
			links, unreached := engines.Links(cmd.Context())
			if len(links) == 0 && unreached == nil {
				return errors.New("no 'engine serve' is running on this state directory")
			}
			for _, link := range links {
				fmt.Fprintln(a.stdout, link)
			}
			return unreached
		},
	}, stateSettings)
}

func pageLink(base string, srv *server.Server) string { return base + "/#token=" + srv.LinkToken() }

// adminWithLinks is what a server has on its control socket.
func adminWithLinks(base string, srv *server.Server) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", srv.Admin())
	mux.HandleFunc("POST "+control.LinkRoute, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(pageLink(base, srv)) // It fails only if the client has gone.
	})
	return mux
}
