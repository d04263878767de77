// Package till is one small app, as a web page and as a GTK 3 program. It tells a
// Server of each input that reaches it, and changes, freezes or ends on command.
// The tests of the back ends and the soak take its word for what happened.
package till

import (
	"context"
	_ "embed" // for the two programs
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/deskhand-engine/deskhand/messages"
)

// Title is that of the app's window.
const Title = "Till"

var (
	//go:embed till.html
	page string
	//go:embed till.py
	program string
)

// An Event is one input that has reached an App. One of its texts is set.
type Event struct {
	// App is the Number of the App.
	App int
	// Pressed is the label of a button, or the answer to a question.
	Pressed string
	// Typed is text that was put into the field.
	Typed string
	// Key is "Enter", the only one that is told.
	Key string
}

// A Server serves the page on loopback, and hears from every App.
type Server struct {
	web, lines net.Listener
	ctx        context.Context // ends with Close
	close      func()
	running    sync.WaitGroup
	arrived    chan *App

	mu     sync.Mutex
	apps   map[int]*App
	count  int
	events []Event
}

// Listen starts a Server, on ports that the system chooses.
func Listen(ctx context.Context) (*Server, error) {
	var config net.ListenConfig
	web, err := config.Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	lines, err := config.Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, web.Close())
	}
	const mostUnclaimed = 64
	s := &Server{web: web, lines: lines, arrived: make(chan *App, mostUnclaimed), apps: map[int]*App{}}
	var cancel func()
	s.ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	routes.HandleFunc("GET /socket", s.acceptPage)
	routes.HandleFunc("GET /hold/{app}", s.hold)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	s.close = func() {
		cancel()
		_, _ = server.Close(), lines.Close()
	}
	s.running.Go(func() { _ = server.Serve(web) })
	s.running.Go(s.acceptPrograms)
	return s, nil
}

// Close ends the connections, and with them the GTK programs.
func (s *Server) Close() {
	s.close()
	s.running.Wait()
}

// URL is the page's address.
func (s *Server) URL() string { return "http://" + s.web.Addr().String() + "/" }

// Program returns the command of the GTK program. It needs no file, so it runs on a confined desktop too.
func (s *Server) Program() []string {
	return []string{"/usr/bin/python3", "-I", "-c", program, strconv.Itoa(s.lines.Addr().(*net.TCPAddr).Port), s.URL()}
}

// LaunchProgram returns the action that starts the GTK program.
func (s *Server) LaunchProgram() messages.Action {
	command := s.Program()
	return messages.Action{Kind: messages.LaunchApp, App: command[0], Arguments: command[1:]}
}

// LaunchPage returns the action that opens the page in Chromium, with any further flags.
func (s *Server) LaunchPage(flags ...string) messages.Action {
	flags = append(flags, "--disable-popup-blocking", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--password-store=basic")
	if os.Geteuid() == 0 { // Chromium will not run as root with its sandbox.
		flags = append(flags, "--no-sandbox")
	}
	return messages.Action{Kind: messages.LaunchApp, App: "chromium", Arguments: flags, URLs: []string{s.URL()}}
}

// Next returns the next App to start: a program, or a document in some tab.
func (s *Server) Next(ctx context.Context) (*App, error) {
	select {
	case app := <-s.arrived:
		return app, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Started returns the Apps that Next would return at once.
func (s *Server) Started() (apps []*App) {
	for {
		select {
		case app := <-s.arrived:
			apps = append(apps, app)
		default:
			return apps
		}
	}
}

// Take returns the events that have been told since the last call.
func (s *Server) Take() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.events
	s.events = nil
	return events
}

func (s *Server) acceptPage(w http.ResponseWriter, req *http.Request) {
	if socket, err := websocket.Accept(w, req, nil); err == nil {
		s.serve(websocket.NetConn(s.ctx, socket, websocket.MessageText), socket.CloseNow)
	}
}

func (s *Server) acceptPrograms() {
	for {
		conn, err := s.lines.Accept()
		if err != nil {
			return
		}
		s.running.Go(func() { s.serve(conn, conn.Close) })
	}
}

// serve reads one App's reports until it ends.
func (s *Server) serve(conn net.Conn, cut func() error) {
	defer context.AfterFunc(s.ctx, func() { _ = cut() })()
	s.mu.Lock()
	s.count++
	app := newApp(s.count, conn)
	s.apps[app.Number] = app
	s.mu.Unlock()
	defer func() {
		_ = cut()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.apps, app.Number)
		close(app.gone)
	}()
	app.send(command{Do: "number", Number: app.Number})
	for reports := json.NewDecoder(conn); ; {
		var report struct {
			Event
			Done *int
		}
		if reports.Decode(&report) != nil {
			return
		}
		switch {
		case report.Done == nil:
			report.App = app.Number
			s.mu.Lock()
			s.events = append(s.events, report.Event)
			s.mu.Unlock()
		case *report.Done > 0:
			app.update(func() { app.done = *report.Done })
		default: // It shows its number.
			select {
			case s.arrived <- app:
			default:
			}
		}
	}
}

// hold is the request in which a frozen App's one thread waits.
func (s *Server) hold(_ http.ResponseWriter, req *http.Request) {
	number, _ := strconv.Atoi(req.PathValue("app"))
	s.mu.Lock()
	app := s.apps[number]
	s.mu.Unlock()
	if app != nil {
		app.update(func() { app.held = true })
		_ = app.await(req.Context(), func() bool { return !app.frozen })
		app.update(func() { app.held = false })
	}
}
