package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

// parent makes a command that only holds others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return errors.New("name one of its commands")
	}}
	cmd.AddCommand(children...)
	return cmd
}

func (c *cli) chrome() *cobra.Command {
	restart := c.command("restart", "Restart Chrome, with the same tabs and owners", "tabwarden chrome restart", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			result, err := api.Do(ctx, c, api.RestartChrome{})
			if err != nil {
				return err
			}
			return c.reportHealth(result, nil)
		})
	keep := c.command("keep on|off", "Say whether Chrome is started again when it stops", "tabwarden chrome keep off",
		cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		func(ctx context.Context, args []string) error {
			_, err := api.Do(ctx, c.anyway(ctx), api.KeepRunning{On: args[0] == "on"})
			return err
		})
	keep.ValidArgs, keep.ValidArgsFunction = []string{"on", "off"}, nil
	everyday := c.command("everyday",
		"Open your everyday Chrome, on its own profile\n\nOn a Mac the shared Chrome can get the Dock's clicks and other apps' links, as both are the same app.",
		"tabwarden chrome everyday", cobra.NoArgs, func(context.Context, []string) error {
			settings, _ := c.home.Config() // Its path is only the last resort.
			return chrome.OpenEveryday(settings.Chrome.Path)
		})
	return parent("chrome", "Restart Chrome, let it stay closed, or open your everyday one", c.withJSON(restart), keep, everyday)
}

func (c *cli) extension() *cobra.Command {
	return parent("extension", "Load the extension into another Chrome", c.withJSON(c.command("path",
		"Print the extension's folder, and how to load it by hand", "tabwarden extension path", cobra.NoArgs,
		func(context.Context, []string) error {
			dir := c.home.Path(config.ExtensionDir)
			if err := extension.Write(dir); err != nil {
				return err
			}
			say("To use it with no agent: open chrome://extensions, switch on Developer mode, choose Load unpacked, and pick this folder.")
			return c.report(map[string]string{"id": extension.ID, "path": dir}, func(w io.Writer) { row(w, dir) })
		})))
}

func (c *cli) adopt() *cobra.Command {
	var keychain string
	cmd := c.withJSON(c.command("adopt DIR",
		"Use a copy of an existing profile, with its logins\n\nDIR is left as it is, and must not be in use. The present profile is moved aside.\nOf several profiles in DIR, the last used is shared. For another, give its own folder, such as \"DIR/Profile 1\".\nFrom macOS 27, reading your everyday Chrome's folder needs Full Disk Access for your terminal.",
		"tabwarden adopt ~/project/.playwright-profile", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if mode := profile.Keychain(keychain); mode != "" && mode != profile.MockKeychain && mode != profile.SystemKeychain {
				return misusef("--keychain is %q: use mock or system", keychain)
			}
			dir, err := filepath.Abs(args[0])
			if err == nil {
				dir, err = filepath.EvalSymlinks(dir)
			}
			if err != nil {
				return err
			}
			done, err := c.adoptCopy(ctx, dir, profile.Keychain(keychain))
			if err != nil {
				return err
			}
			return c.report(map[string]any{"done": done}, func(w io.Writer) {
				for _, line := range done {
					row(w, line)
				}
			})
		}))
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	cmd.Flags().StringVar(&keychain, "keychain", "", "mock (Playwright's) or system (default: found by trying its cookies)")
	return cmd
}

// adoptCopy makes the copy here. On a Mac reading it may take a consent that the person has given
// their terminal, and that the agent would wait for with nobody there.
func (c *cli) adoptCopy(ctx context.Context, dir string, keychain profile.Keychain) ([]string, error) {
	settings, err := c.home.ConfigOf(c.profile)
	if err != nil {
		return nil, err
	}
	staged, err := browser.Stage(ctx, dir, settings.Chrome.Profile, keychain)
	if err != nil {
		return nil, err
	}
	result, err := api.Do(context.WithoutCancel(ctx), c.anyway(ctx), api.Adopt{Path: staged.Path})
	staged.Discard()
	return append(result.Done, staged.String()), err
}

func (c *cli) signin() *cobra.Command {
	var done bool
	cmd := c.command("signin",
		"Restart Chrome with nothing that can drive it until you have signed in\n\nThis is for sites that refuse a Chrome that can be debugged. Clients cannot work meanwhile.",
		"tabwarden signin\ntabwarden signin --done", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if !done {
				if err := api.Send(ctx, c, api.SignIn{On: true}); err != nil {
					return err
				}
				say("Sign in now. Then press Enter here, quit Chrome, or run `tabwarden signin --done`.")
				c.awaitSignIn(ctx)
			}
			err := api.Send(context.WithoutCancel(ctx), c, api.SignIn{})
			return err
		})
	cmd.Flags().BoolVar(&done, "done", false, "end the sign-in, and give Chrome back to the agents")
	return cmd
}

func (c *cli) awaitSignIn(ctx context.Context) {
	ctx, finished := context.WithCancel(ctx)
	defer finished()
	go func() {
		if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err == nil {
			finished()
		}
	}()
	_ = c.awaitStatus(ctx, func(s model.Status, err error) bool {
		return err == nil && !s.In(c.profile).Chrome.Is(model.ChromeSigningIn)
	})
}
