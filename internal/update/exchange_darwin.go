package update

import "golang.org/x/sys/unix"

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
