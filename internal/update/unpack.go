package update

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	topFolder   = "guardrails"
	maxUnpacked = 1 << 30
	maxEntries  = 5000
)

// unpack fills a folder with what an archive has in its top folder. A plugin needs no links, so it takes none.
func unpack(archive io.Reader, into string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	// The reader's limit is for headers, which no entry's size counts.
	entries, room := tar.NewReader(io.LimitReader(unzipped, 2*maxUnpacked)), int64(maxUnpacked)
	for range maxEntries + 1 {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		top, name, _ := strings.Cut(path.Clean(header.Name), "/")
		switch room -= header.Size; {
		case top != topFolder:
			err = fmt.Errorf("is outside the folder %s", topFolder)
		case room < 0:
			err = fmt.Errorf("takes the archive over %d MiB", maxUnpacked>>20)
		case header.Typeflag == tar.TypeReg:
			err = writeEntry(root, name, header.FileInfo().Mode(), entries)
		case header.Typeflag != tar.TypeDir:
			err = errors.New("is neither a file nor a folder")
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
	return fmt.Errorf("it has over %d entries", maxEntries)
}

// writeEntry waits for the disk, so that a power cut after the switch leaves no empty programs.
func writeEntry(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
