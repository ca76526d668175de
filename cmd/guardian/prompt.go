package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/page"

	"golang.org/x/term"
)

// answers is shared, so that one question does not swallow the answer to the next.
var answers = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(io.LimitReader(os.Stdin, 1<<20)) })

func interactive() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// await returns "" when interrupted. No answer is an empty one.
func (a *app) await(read func() string) string {
	answer := make(chan string, 1)
	go func() { answer <- read() }()
	select {
	case <-a.ctx.Done():
		return ""
	case line := <-answer:
		return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff")
	}
}

func readLine() string {
	line, _ := answers().ReadString('\n')
	return line
}

func (a *app) ask(question string) string {
	fmt.Fprint(a.stderr, question, " ")
	answer := a.await(readLine)
	if !interactive() || a.ctx.Err() != nil { // no Enter has ended the line
		fmt.Fprintln(a.stderr)
	}
	return strings.TrimSpace(answer)
}

func (a *app) agrees(question string) bool {
	answer := page.Key(a.ask(question + " [y/N]"))
	return answer != "" && argv.Listed("y yes s sim", answer)
}

// needed returns a flag's value, and on a terminal asks for one that is missing.
func (a *app) needed(value, flag, question string) (string, error) {
	if value == "" && interactive() {
		value = a.ask(question + ":")
	}
	if value == "" {
		return "", errors.New(flag + " is needed")
	}
	return value, nil
}

// secret reads from the terminal without echo, or else a line of stdin. No flag takes a password, as others could read it there.
func (a *app) secret(name string) (string, error) {
	read, terminal := readLine, int(os.Stdin.Fd())
	if state, err := term.GetState(terminal); err == nil {
		fmt.Fprintf(a.stderr, "Type the %s: ", name)
		defer func() {
			_ = term.Restore(terminal, state) // an interrupt would leave the echo off
			fmt.Fprintln(a.stderr)
		}()
		read = func() string {
			typed, _ := term.ReadPassword(terminal)
			return string(typed)
		}
	}
	if secret := a.await(read); secret != "" {
		return secret, nil
	}
	return "", fmt.Errorf("no %s was given\nhint: type it on a terminal, or pipe it to stdin", name)
}
