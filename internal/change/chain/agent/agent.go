// Package agent runs one step of work on a coding agent: Pi, any agent that
// speaks the Agent Client Protocol (ACP), or a fake one for smoke tests.
//
// A step is judged by the agent's events and never by its exit code alone,
// because Pi exits 0 when its model provider fails.
//
// Pi runs without its extensions, so a provider that one adds cannot be used. An ACP agent is switched to asking, so that the
// veto sees its calls, and a tool of no known kind is refused. Qwen Code reports no cost, and OpenCode only the tokens of a
// turn's last request.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"mvdan.cc/sh/v3/shell"

	"dagwright/internal/change/chain/sandbox"
	"dagwright/internal/change/chain/veto"
)

// The names of the built-in agents. Any other name is an ACP agent's command.
const (
	Pi   = "pi"
	Fake = "fake"
)

// Options choose an agent and what it may reach.
type Options struct {
	// Name is Pi (the default), Fake, or the command line of an ACP agent.
	Name string
	// Env is the user's environment, of which the agent gets very little.
	Env sandbox.Environment
	// PassEnv lists further variables to pass, by name or pattern.
	PassEnv []string
	// Hidden are credentials beyond the usual ones; AllowRead lifts the place of credentials that each path lies in.
	Hidden, AllowRead []string
	// AllowWrite are places that every role may write, such as an agent's own state.
	AllowWrite []string
	// Confine applies Landlock, and needs sandbox.CanConfine.
	Confine bool
	// AllowUnconfined accepts commands, and an ACP agent, without Confine.
	AllowUnconfined bool
	// AuthMethod is the id of the way in which an ACP agent should log in.
	AuthMethod string
}

// Agent is an installed coding agent.
type Agent struct {
	options Options
	command []string
}

// New finds the agent's program, and refuses one that could not be held to the rules.
func New(options Options) (*Agent, error) {
	options.Name = cmp.Or(options.Name, Pi)
	a := &Agent{options: options}
	if options.Name == Fake {
		self, err := os.Executable()
		a.command = []string{self, fakeCommand}
		return a, err
	}

	words, err := shell.Fields(options.Name, options.Env.Get)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("the agent %q is not a command; give pi, fake, or an ACP agent's command such as \"opencode acp\"", options.Name)
	}
	path, err := exec.LookPath(words[0])
	switch {
	case err != nil && options.Name == Pi:
		return nil, errors.New("the coding agent pi is not on PATH; " + installPi + ", name an ACP agent with --agent, or try the chain with --agent fake")
	case err != nil:
		return nil, fmt.Errorf("the ACP agent %q is not on PATH; install it (such as with `npm install -g opencode-ai` for \"opencode acp\") or give its full path", words[0])
	case a.speaksACP() && !a.RunsCommands():
		return nil, errors.New("an ACP agent may edit files and run commands without asking, and this system has no Landlock to confine it; " +
			"use Pi, or accept that with --allow-unconfined")
	}
	words[0], err = filepath.Abs(path)
	a.command = words
	return a, err
}

// Name returns the name that chose the agent.
func (a *Agent) Name() string { return a.options.Name }

// RunsCommands reports whether commands may run: they are confined, or the user accepts that they are not.
func (a *Agent) RunsCommands() bool { return a.options.Confine || a.options.AllowUnconfined }

// HasShell reports whether a role with these tools can run commands.
// An ACP agent brings its own tools, whatever the role lists.
func (a *Agent) HasShell(tools []string, readOnly bool) bool {
	if a.speaksACP() {
		return true
	}
	listed := slices.Contains(tools, "bash") || slices.Contains(tools, "powershell")
	return listed && (a.options.Confine || a.options.AllowUnconfined && !readOnly)
}

func (a *Agent) speaksACP() bool { return a.options.Name != Pi && a.options.Name != Fake }

// Workspace is where steps work.
type Workspace struct {
	// Root is the working copy. Cache is a folder that every step may write.
	Root, Cache string
	// Private places can be neither read nor written, but for the Shared ones in them, which can be read.
	Private, Shared []string
	// Env takes the place of the user's variables of the same names.
	Env sandbox.Environment
}

// Step is one role's piece of work.
type Step struct {
	Workspace
	// Role is the role's name, and Instructions its part of the system prompt.
	Role, Instructions string
	Prompt             string
	// Model is empty for the agent's own default.
	Model string
	// Tools are the names of Pi's tools that the role may use.
	Tools []string
	// Verdicts and Stops, if any, are what the role may submit through the verdict tool and the stop tool.
	Verdicts, Stops []string
	// SkipContextFiles keeps AGENTS.md and the like out of Pi's system prompt.
	SkipContextFiles bool
	// Rules need ReadOnly and the house rules; the agent fills in the rest.
	Rules veto.Rules

	IdleTimeout, Timeout time.Duration
	// Observe receives events one at a time, until Run returns.
	Observe func(Event)
}

// Answer is what a step produced.
type Answer struct {
	Text string
	// Verdicts are all that were submitted through the verdict tool or the stop tool.
	Verdicts []string
}

// Run does a step. When it returns, none of the agent's processes is left.
func (a *Agent) Run(ctx context.Context, step Step) (Answer, error) {
	step.Rules.NoShell = !a.HasShell(step.Tools, step.Rules.ReadOnly)
	box, err := a.newBox(step.Workspace, step.Rules)
	if err != nil {
		return Answer{}, err
	}
	defer box.remove()
	ctx, watch := startWatch(ctx, step)
	defer watch.close()
	if a.speaksACP() {
		return a.runACP(ctx, step, box, watch)
	}
	return a.runPi(ctx, step, box, watch)
}

// Secrets returns the values of the variables passed to the agent that look like
// credentials, so that logs can mask them.
func (a *Agent) Secrets() []string {
	return a.options.Env.Select(slices.Concat(a.options.PassEnv, ModelVariables(), a.piHome().referencedVariables(""))...).
		Select("*KEY*", "*TOKEN*", "*SECRET*", "*PASSWORD*", "*CONN*").Values()
}

// ChildCommands are the first arguments that [Child] answers to.
func ChildCommands() []string { return []string{sandbox.KeeperCommand, vetoCommand, fakeCommand} }

// Child runs this binary's part as one of a step's processes, if args ask for one.
func Child(args []string) (exitCode int, isChild bool) {
	if len(args) == 0 {
		return 0, false
	}
	switch args[0] {
	case sandbox.KeeperCommand:
		return sandbox.Keep(args[1:]), true
	case vetoCommand:
		return answerVeto(args[1:], os.Stdin, os.Stdout), true
	case fakeCommand:
		return playFake(os.Stdin, os.Stdout), true
	}
	return 0, false
}
