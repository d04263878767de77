package work

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// settleTime comes before each kill, and is long enough for a standby to start.
const settleTime = 700 * time.Millisecond

var listWindows = deskhand.Action{Kind: messages.ListWindows}

// recovery measures the starts of the real runtime, on a private desktop.
func (j Job) recovery(ctx context.Context) (Sample, error) {
	desk, err := desktop.Start(ctx)
	if err != nil {
		return Sample{}, err
	}
	defer desk.Close()
	home := []string{"HOME=" + j.Scratch, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "XDG_STATE_HOME="}
	library := cuaruntime.EnvLibrary + "=" + cuaruntime.Path(j.Tools, cuaruntime.Version)
	config := deskhand.Config{
		WarmStandby: j.Kind == Standby,
		Driver:      driverio.Config{Command: j.Driver, Env: slices.Concat(home, desk.Env(), []string{library})},
	}
	if j.Kind == ColdStart {
		return j.collect(func() (took time.Duration, err error) {
			began := time.Now()
			err = withSession(ctx, config, func(*deskhand.Session) error {
				took = time.Since(began)
				return nil
			})
			return took, err
		})
	}
	var sample Sample
	err = withSession(ctx, config, func(s *deskhand.Session) (err error) {
		sample, err = j.collect(func() (time.Duration, error) { return killAndRead(ctx, s) })
		return err
	})
	return sample, err
}

// collect is repeat for work that times itself.
func (j Job) collect(measure func() (time.Duration, error)) (s Sample, err error) {
	for range j.Count + 1 {
		took, err := measure()
		if err != nil {
			return s, err
		}
		s.Times = append(s.Times, took)
	}
	s.Times = s.Times[1:] // The first fills the file cache.
	return s, nil
}

// withSession calls use once a new engine has answered its first read.
func withSession(ctx context.Context, config deskhand.Config, use func(*deskhand.Session) error) error {
	eng, err := deskhand.New(config)
	if err != nil {
		return err
	}
	defer eng.Close()
	s, err := eng.Session("bench")
	if err != nil {
		return err
	}
	if _, err := s.Do(ctx, listWindows); err != nil {
		return err
	}
	return use(s)
}

func killAndRead(ctx context.Context, s *deskhand.Session) (time.Duration, error) {
	time.Sleep(settleTime)
	before, err := s.Info(ctx)
	if err != nil || before.DriverPID == 0 {
		return 0, errors.Join(errors.New("the session has no driver to kill"), err)
	}
	driver, err := os.FindProcess(before.DriverPID)
	if err != nil {
		return 0, err
	}
	defer func() { _ = driver.Release() }()
	began := time.Now()
	if err := driver.Kill(); err != nil {
		return 0, err
	}
	if _, err := s.Do(ctx, listWindows); err != nil {
		return 0, err
	}
	took := time.Since(began)
	if after, err := s.Info(ctx); err != nil || after.Generation == before.Generation {
		return 0, errors.Join(errors.New("the read was not answered by a new driver"), err)
	}
	return took, nil
}
