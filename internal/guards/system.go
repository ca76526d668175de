package guards

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func system() Guard {
	return Guard{
		ID: "system", Family: Damage,
		Doc: "Denies writing over a disk. Asks before disks are formatted or partitioned, permissions or owners are changed wholesale " +
			"outside the project, the system's account files are edited, or the machine is shut down.",
		Examples: []Example{
			{"dd if=/dev/zero of=/dev/sda", Deny, "a disk"},
			{"sudo chown -R nobody /etc", Ask, "the old owners cannot be restored"},
			{"mkfs.ext4 build/disk.img", Pass, "an image file"},
			{"chmod -R u+w build", Pass, "inside the project"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			for _, write := range in.Effects.Writes {
				if isDisk(write.Path) {
					return []Verdict{{Action: Deny, Reason: write.Path + ": this writes over a disk", Hint: "write to an image file; the user can put it on the disk"}}
				}
				if matchesName(accountFiles, write.Path) {
					return []Verdict{{Action: Ask, Reason: write.Path + ": this changes who can use the machine, or how it starts", Hint: "let the user run it", Path: write.Path}}
				}
			}
			return askAbout("let the user run it", systemHarm)(ctx, in)
		},
	}
}

func isDisk(path string) bool {
	name, ok := strings.CutPrefix(filepath.ToSlash(path), "/dev/")
	return ok && matchesName("sd* hd* vd* xvd* nvme* mmcblk* md* dm-* disk* rdisk* mapper/* disk/*/* root mem", name)
}

const (
	destroysDisk = "destroys what is on a disk"
	accountFiles = "/etc/passwd /etc/shadow /etc/group /etc/sudoers /etc/sudoers.d/* /private/etc/sudoers /etc/fstab /etc/ssh/sshd_config /boot/*"
)

var systemUsages = []usage{
	{programs: "diskutil", words: "erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat", does: destroysDisk},
	{programs: "zfs zpool", words: "destroy", unless: "-n", does: destroysDisk},
	{programs: "lvremove vgremove pvremove format-volume clear-disk", does: destroysDisk},
	{programs: "cryptsetup", words: "luksFormat|erase|luksErase", does: destroysDisk},
	{programs: "crontab", with: "-r", does: "deletes all of the user's scheduled jobs"},
	{programs: "shutdown reboot halt poweroff stop-computer restart-computer", unless: "-c", does: "stops the machine"},
	{programs: "systemctl", words: "reboot|poweroff|halt", does: "stops the machine"},
	{programs: "userdel deluser", with: "-r --remove --remove-home", does: "deletes a user's home folder"},
}

func systemHarm(in *Input, run effects.Run) string {
	switch name, _, _ := strings.Cut(run.Program, "."); {
	case argv.Listed("mkfs mke2fs mkswap newfs wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted", name):
		looks := hasOption(run, "-l --list -p --print -d --dump print") || name == "wipefs" && len(run.Args) == 1
		if slices.ContainsFunc(run.Args, isDisk) && (!looks || strings.HasPrefix(name, "mk")) {
			return destroysDisk
		}
	case argv.Listed("chmod chown chgrp", name):
		return permissionHarm(in, run)
	case name == "kill" && len(run.Args) > 1 && run.Args[len(run.Args)-1] == "-1":
		return "ends every process of the user"
	}
	return harmOf(systemUsages, run)
}

func permissionHarm(in *Input, run effects.Run) string {
	args := run.Parse(argv.Spec{})
	recursive := args.Has("-R", "--recursive")
	targets := args.From(1)
	if len(args.Operands) == 1 { // the mode read as an option, as in chmod -x
		targets = args.Operands
	}
	for _, name := range targets {
		if !run.Resolved(name) || !run.Resolved(run.Dir) || run.Remote != "" && (depth(name) > 1 || !recursive) {
			continue
		}
		target := operandPath(run, name)
		switch zone := in.zoneOf(target); {
		case zone == outside && recursive && (onDisk(target) || depth(target) <= 1) && run.Remote == "", depth(target) == 0:
			return "changes the permissions of everything in " + in.show(target) + ", outside the project"
		case zone == outside && run.Remote == "" && matchesName(accountFiles+" /etc /usr /bin", target):
			return "changes the permissions of " + target
		case recursive && argv.Listed("000 0000 777 0777 a-rwx a+rwx", args.Operand(0)) && target == in.around().project:
			return "gives every file in the project, and in .git, one mode"
		}
	}
	return ""
}
