package update

import "golang.org/x/sys/unix"

// exchange swaps two folders at once, so that their paths never lead nowhere or to a mix.
func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
