package toolmgr

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func startInOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup has nothing to work with: Windows forgets a tree once its root has exited.
func killGroup(*os.Process) {}

func killTree(process *os.Process, _ bool) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid)).Run()
}

// Detach starts a process that outlives this one.
func Detach(cmd *exec.Cmd) error {
	startInOwnGroup(cmd)
	return cmd.Start()
}
