package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
	"github.com/deskhand-engine/deskhand/sqlitestore"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// envWorld tells a simulated driver which desktop is its own.
const envWorld = "SOAK_WORLD"

// Some settings are an engine's, so a run has one engine for each, on one store.
const (
	plainEngine = iota
	standbyEngine
	sharedDaemonEngine
	engineCount
)

// setting is one way to run a session.
type setting struct {
	name    string
	engine  int
	version string // of the simulated driver
	bypass  bool   // which gives the session a private daemon
	agent   bool
	// These are for the real driver, and give the session an engine of its own.
	shared, bounded bool
	// These are for a till.
	mix     workload.Mix
	confine messages.Confinement
	signsIn bool // with a secret, which the till then shows
}

func (s setting) hasDaemon() bool { return s.bypass || s.shared || s.bounded }

// Sessions take these in turn.
var settings = []setting{
	{name: "plain"},
	{name: "private-daemon", bypass: true},
	{name: "standby", engine: standbyEngine},
	{name: "agent", agent: true},
	{name: "old", version: "0.21.0"},
	{name: "shared-daemon", engine: sharedDaemonEngine},
	{name: "plain"},
	{name: "old-standby", engine: standbyEngine, version: "0.21.0"},
	{name: "old-private-daemon", version: "0.21.0", bypass: true},
	{name: "plain"},
}

var runtimeSettings = []setting{
	{name: "plain"},
	{name: "unrestricted", bypass: true},
	{name: "standby", engine: standbyEngine},
	{name: "shared-daemon", shared: true},
	{name: "bounded", bounded: true},
}

var appSettings = []setting{
	{name: "page", mix: workload.Page, confine: messages.ConfineNone, signsIn: true},
	{name: "confined-gtk", mix: workload.Program, confine: messages.ConfineFiles},
	{name: "confined-page", mix: workload.Page, confine: messages.ConfineFiles},
	{name: "gtk", mix: workload.Program, confine: messages.ConfineNone, signsIn: true},
}

func (r *run) settingOf(number int) setting {
	s := settings[number%len(settings)]
	switch {
	case r.Mode == Apps:
		s = appSettings[number%len(appSettings)]
	case r.Mode == Runtime:
		s = runtimeSettings[number%len(runtimeSettings)]
		if s.shared || s.bounded {
			s.engine = engineCount + number
		}
	case r.Mode == Children && s.engine == sharedDaemonEngine: // Its socket is the engine's, and each desktop would need its own.
		return settings[0]
	}
	return s
}

func (r *run) storeDir() string { return filepath.Join(r.dir, "store") }

func (r *run) setUp(ctx context.Context) (err error) {
	var kept store.Store = store.NewMemory()
	if r.Mode != InProcess {
		if r.dir, err = os.MkdirTemp(r.TempDir, "soak"); err != nil {
			return err
		}
		durable, err := sqlitestore.Open(ctx, r.storeDir(), sqlitestore.Options{})
		if err != nil {
			return err
		}
		kept, r.closeStore = durable, durable.Close
	}
	r.store = &faultyStore{Store: kept, run: r}
	var configs []deskhand.Config
	drivers := map[string]*sim.Driver{}
	for number := range r.Sessions {
		engine := r.settingOf(number).engine
		for len(configs) <= engine {
			configs = append(configs, r.config(len(configs), drivers))
		}
		if err := r.addCaller(ctx, number, &configs[engine], drivers); err != nil {
			return err
		}
	}
	for _, config := range configs {
		engine, err := deskhand.New(config)
		if err != nil {
			return err
		}
		r.engines = append(r.engines, engine)
		events := engine.Subscribe(context.WithoutCancel(ctx))
		r.watchers.Go(func() { r.watch(events) })
	}
	for number, c := range r.callers {
		engine := r.engines[r.settingOf(number).engine]
		if desk := c.desk(); desk != nil {
			desk.engine = engine
			err = desk.open(context.WithoutCancel(ctx))
		} else {
			c.client.(*agentClient).agent, err = engine.Agent(c.session)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// config scales every timeout from the call timeout.
func (r *run) config(engine int, drivers map[string]*sim.Driver) deskhand.Config {
	t := r.CallTimeout
	config := deskhand.Config{
		Approver: approval.Func(approve),
		Policy:   approval.Policy{Allow: workload.Allow, Deny: workload.Deny, Timeout: t},
		Store:    r.store,
		Logger:   r.logger(),
		Driver:   driverio.Config{Command: r.Command, Env: r.Env, StartTimeout: 3 * t, StopTimeout: t},
		Restart:  supervisor.Policy{Window: 10 * t, InitialDelay: t / 100, MaxDelay: t / 10, CoolDown: t / 2},

		WarmStandby: engine == standbyEngine, CallTimeout: t, QueueTimeout: 20 * t, IdleTimeout: r.idleTimeout(), CLIRetryDelay: t / 100,
		MaxSessions: 2 * r.Sessions, Trace: r.trace,
	}
	switch r.Mode {
	case Children:
		config.Driver.Command = append(slices.Clone(r.Command), "driver")
	case InProcess:
		config.Driver.Command = []string{"sim"}
		if engine == sharedDaemonEngine {
			config.Driver.Command = []string{"sim", "--socket", sharedSocket}
		}
		config.Driver.InProcess = func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
			return drivers[child.Getenv(env, envWorld)].Run(ctx, args, env, stdin, stdout, stderr)
		}
	case Apps:
		config.Policy.Allow = workload.TillAllow
	case Runtime, Fleet, FleetRuntime:
	}
	return config
}

// random gives each session streams of its own, which no other can disturb.
func (r *run) random(number int, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(r.Seed, uint64(number)<<2|stream))
}

func (r *run) addCaller(ctx context.Context, number int, config *deskhand.Config, drivers map[string]*sim.Driver) (err error) {
	s := r.settingOf(number)
	c := &caller{run: r, pacer: r.random(number, 2)}
	c.session, c.tally, c.tracked = fmt.Sprintf("s%d-%s", number, s.name), &r.tally, number < keptTracks
	rules := check.Rules{Allow: workload.Allow, Deny: workload.Deny, Bypass: s.bypass, Secrets: r.Secrets, Allowance: r.allowance}
	mix, kind := workload.Desktop, nemesis.Driver
	switch {
	case s.agent:
		mix, kind = workload.Prompts, nemesis.Agent
		err = r.attachAgent(c, config)
	case r.Mode == Apps:
		mix, kind, rules.Allow, rules.EffectsOnly = s.mix, nemesis.Runtime, workload.TillAllow, true
		err = r.attachTill(ctx, c, s)
	case r.Mode == Runtime:
		mix, kind = workload.Clicks, nemesis.Runtime
		err = r.attachRealDesktop(ctx, c, s, &rules, &config.Driver)
	default:
		if s.bypass || s.engine == sharedDaemonEngine {
			kind = nemesis.Daemon
		}
		err = r.attachDesktop(c, number, &rules, drivers)
	}
	if err != nil {
		return err
	}
	c.mustCapture.Store(!s.agent)
	c.checker = check.New(rules, c.violate)
	c.generator = workload.New(r.random(number, 0), mix, c.session)
	c.nemesis = nemesis.New(r.random(number, 1), nemesis.Options{
		Kind: kind, Rate: r.FaultRate, Timeout: r.CallTimeout, Signals: r.Mode != InProcess, RealDaemon: kind == nemesis.Runtime && s.hasDaemon(), Till: r.Mode == Apps,
	})
	r.callers = append(r.callers, c)
	return nil
}

func (r *run) attachDesktop(c *caller, number int, rules *check.Rules, drivers map[string]*sim.Driver) (err error) {
	s := r.settingOf(number)
	options := sim.DriverOptions{Version: s.version, PageSize: number % 3 * 20}
	client := &desktopClient{id: c.session, apps: []string{"Left " + c.session, "Right " + c.session}}
	for _, app := range client.apps {
		options.Windows = append(options.Windows, sim.Window{App: app, Title: app, KeepOpen: true, Fields: slices.Repeat([]sim.Field{{Label: "Name"}}, workload.Fields)})
	}
	w, name := &simDesktop{}, c.session
	if r.Mode == InProcess {
		w.driver = sim.NewDriver(options)
		drivers[name] = w.driver
	} else {
		name = filepath.Join(r.dir, c.session)
		if w.driver, err = sim.OpenDriver(name, options); err != nil {
			return err
		}
	}
	if s.engine == sharedDaemonEngine {
		w.shareDaemon(r.CallTimeout / 50)
	}
	rules.Apps = map[int]string{}
	for _, window := range w.driver.Windows() {
		rules.Apps[window.ID] = window.App
	}
	// Four sessions contend for each seat. The display is only a name.
	client.options = deskhand.SessionOptions{Bypass: s.bypass, Env: []string{envWorld + "=" + name, "DISPLAY=", fmt.Sprint("WAYLAND_DISPLAY=soak-", number/4)}}
	c.world, c.client = w, client
	return nil
}

func (r *run) attachRealDesktop(ctx context.Context, c *caller, s setting, rules *check.Rules, driver *driverio.Config) error {
	home := filepath.Join(r.dir, c.session)
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	w, err := newRealDesktop(ctx)
	if err != nil {
		return err
	}
	rules.EffectsOnly = true
	client := &desktopClient{
		id: c.session, apps: []string{counterTitle},
		options: deskhand.SessionOptions{Bypass: s.bypass, Env: append(w.desktopEnv, "HOME="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "XDG_STATE_HOME=")},
	}
	world := &daemonDesktop{realDesktop: w, thawAfter: 2 * r.CallTimeout}
	c.world, c.client = world, client
	switch {
	case s.shared:
		world.share(driver, client.options.Env, r.CallTimeout/50)
	case s.bounded:
		client.only = &messages.Window{PID: w.app.Process.Pid, WindowID: int64(w.window)}
		if err := world.bound(driver); err != nil {
			return errors.Join(err, w.close())
		}
	}
	return nil
}

func (r *run) attachTill(ctx context.Context, c *caller, s setting) error {
	w, err := newTillWorld(ctx, r.CallTimeout/4)
	if err != nil {
		return err
	}
	client := &tillClient{run: r, world: w, launch: w.server.LaunchProgram(), launchWait: 5 * r.CallTimeout, signsIn: s.signsIn}
	secret := messages.Secret{Name: "till", App: client.launch.App, Value: password}
	if s.mix == workload.Page {
		client.launch, secret.App, secret.Site = w.server.LaunchPage(), "", w.server.URL()
	}
	options := deskhand.SessionOptions{Desktop: messages.DesktopOptions{Confine: s.confine}}
	if s.signsIn {
		options.Secrets = []messages.Secret{secret}
	}
	c.world, c.client = w, &desktopClient{id: c.session, till: client, options: options}
	return nil
}

func (r *run) attachAgent(c *caller, config *deskhand.Config) error {
	t := r.CallTimeout
	profile := acp.Profile{
		Name: c.session, Workspace: os.TempDir(), IsolateEnv: true,
		Timeout: 4 * t, IdleTimeout: t, StartTimeout: 2 * t, StopTimeout: t / 2, Pool: acp.PoolOptions{MaxProcesses: 2, MaxTurns: 2, KeepIdle: r.idleTimeout()},
	}
	if r.Mode == InProcess {
		w := newLocalAgent(t / 2)
		c.world, profile.Command, profile.InProcess = w, []string{"sim"}, w.run
	} else {
		w, err := newChildAgent(filepath.Join(r.dir, c.session))
		if err != nil {
			return err
		}
		c.world, profile.Command = w, append(slices.Clone(r.Command), "agent", w.dir, (t/2).String())
	}
	c.client, config.Agents = &agentClient{conversation: c.session}, append(config.Agents, profile)
	return nil
}
