package store

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Flag defines --lake, which is required unless url has a default.
func Flag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "lake", *url, "the lake's `URL`: a folder, or s3://BUCKET/PREFIX")
	if *url == "" {
		cobra.CheckErr(cobra.MarkFlagRequired(flags, "lake"))
	}
}
