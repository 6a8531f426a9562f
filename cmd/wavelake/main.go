// Wavelake runs the pipeline on one machine, and asks questions of a lake.
package main

import (
	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/cli"
)

var commands []func() *cobra.Command

func register(command func() *cobra.Command) { commands = append(commands, command) }

func main() { cli.Main(newRootCommand()) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wavelake",
		Short: "PC sampling for a fleet of AMD GPUs",
		Long:  "PC sampling for a fleet of AMD GPUs.\n\nEvery flag is also a variable: --lake is WAVELAKE_LAKE.",
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}
