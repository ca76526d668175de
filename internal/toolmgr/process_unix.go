//go:build unix

package toolmgr

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func startInOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func killGroup(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
}

// killTree also reaches the descendants that left the process group.
func killTree(process *os.Process, quitFirst bool) error {
	children := childrenByParent()
	if quitFirst && syscall.Kill(-process.Pid, syscall.SIGQUIT) == nil {
		time.Sleep(300 * time.Millisecond)
	}
	killGroup(process)
	for queue := children[process.Pid]; len(queue) > 0; queue = queue[1:] {
		_ = syscall.Kill(queue[0], syscall.SIGKILL)
		queue = append(queue, children[queue[0]]...)
		delete(children, queue[0])
	}
	return nil
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	add := func(child, parent string) {
		childID, childErr := strconv.Atoi(child)
		if parentID, err := strconv.Atoi(parent); err == nil && childErr == nil {
			children[parentID] = append(children[parentID], childID)
		}
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // "PID (NAME) STATE PARENT …"
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 {
			add(filepath.Base(filepath.Dir(path)), fields[1])
		}
	}
	if len(stats) == 0 { // macOS has no /proc
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		out, _ := exec.CommandContext(ctx, "/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
		for line := range strings.Lines(string(out)) {
			if fields := strings.Fields(line); len(fields) == 2 {
				add(fields[0], fields[1])
			}
		}
	}
	return children
}

// Detach starts a process that outlives this one and yields the CPU to the user's work.
func Detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, 10)
	return nil
}
