// Package cli gives every Wavelake program the same flags, signals and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

// ExitError ends the program with Code. Err, if any, is printed first.
type ExitError struct {
	Code int
	Err  error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Code)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// KeepSignals, as a key of a command's Annotations, says that the command handles
// every signal itself. Otherwise a second SIGINT or SIGTERM ends the program at once.
const KeepSignals = "keep-signals"

// Main runs root and exits. The first SIGINT or SIGTERM cancels the command's context.
func Main(root *cobra.Command) {
	ctx := context.Background()
	if cmd, _, err := root.Find(os.Args[1:]); err != nil || cmd.Annotations[KeepSignals] == "" {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop)
	}
	os.Exit(Execute(ctx, root))
}

// Execute runs root and returns its exit code: 0, 1 for a failure, 2 for wrong
// usage, or that of an [ExitError].
func Execute(ctx context.Context, root *cobra.Command) int {
	root.Version = Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	addLogFlags(root.PersistentFlags())
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(readEnvironment(cmd.Flags()), checkLogFlags(cmd.Flags()))
		if err == nil {
			err = cmd.ValidateRequiredFlags()
		}
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := &ExitError{Code: 1, Err: err}
	errors.As(err, &exit)
	if exit.Err != nil {
		fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), printable(err.Error()))
	}
	if !started {
		fmt.Fprintf(root.ErrOrStderr(), "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return exit.Code
}

// Version returns the release's version, or else the one that Go recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
