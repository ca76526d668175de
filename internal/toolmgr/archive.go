package toolmgr

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"guardrails/internal/safefile"
)

const platform = runtime.GOOS + "/" + runtime.GOARCH

// Archive is a release of a tool's makers, as a zip or a gzipped tar file.
type Archive struct {
	URL    string // with {version} and {asset}
	Binary string // the program's path in the archive, with {version}
	Assets []Asset
}

// Asset is the archive for one platform, such as linux/amd64. Without one, nothing is downloaded there.
type Asset struct{ Platform, Name, SHA256 string }

func (a Archive) asset() (Asset, bool) {
	for _, asset := range a.Assets {
		if asset.Platform == platform && asset.SHA256 != "" {
			return asset, true
		}
	}
	return Asset{}, false
}

// net/http and archive/tar would slow the start of every hook, and link the C library. So the system's programs do their work.
var (
	curl = Tool{Name: "curl", Hint: "downloads need it"}
	tar  = Tool{Name: "tar", Hint: "unpacking needs it"}
)

func (m *Manager) archiveInstall(ctx context.Context, tool Tool, into string) (string, error) {
	asset, _ := tool.Archive.asset()
	fill := strings.NewReplacer("{version}", tool.Version, "{asset}", asset.Name)
	url, member, archive := fill.Replace(tool.Archive.URL), fill.Replace(tool.Archive.Binary), filepath.Join(into, "download")
	_, err := m.step(ctx, m.Dir, nil, curl, "--fail", "--silent", "--show-error", "--location", "--proto-redir", "=https",
		"--connect-timeout", "20", "--speed-limit", "1000", "--speed-time", "60", "--max-filesize", "1G", "--create-dirs", "--output", archive, url)
	if err == nil {
		err = verify(archive, asset.SHA256)
	}
	switch {
	case err != nil:
	case strings.HasSuffix(url, ".zip"):
		err = unzip(archive, member, into)
	default:
		err = m.untar(ctx, archive, member, into)
	}
	if err != nil {
		return "", err
	}
	program := filepath.Join(into, member)
	if info, err := os.Lstat(program); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q in the archive is not a plain file", member)
	}
	return program, os.Chmod(program, safefile.PrivateDir)
}

func verify(path, want string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	if got := hex.EncodeToString(hash.Sum(nil)); err == nil && got != want {
		err = fmt.Errorf("the download's SHA-256 is %s, and the pin is %s", got, want)
	}
	return errors.Join(err, file.Close())
}

// checkNames refuses a whole archive for one name that leads out of it, though only one member is unpacked.
func checkNames(names []string, member string) error {
	for _, name := range names {
		if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf("the archive holds %q, which leads out of its folder", name)
		}
	}
	if !slices.Contains(names, member) {
		return fmt.Errorf("the archive does not hold %q", member)
	}
	return nil
}

func (m *Manager) untar(ctx context.Context, archive, member, into string) error {
	names, err := m.step(ctx, into, nil, tar, "-tzf", archive)
	if err == nil {
		err = checkNames(strings.Split(names, "\n"), member)
	}
	if err == nil {
		_, err = m.step(ctx, into, nil, tar, "--no-same-owner", "-xzf", archive, member)
	}
	return err
}

func unzip(archive, member, into string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	var names []string
	for _, file := range reader.File {
		names = append(names, file.Name)
	}
	if err := checkNames(names, member); err != nil {
		return err
	}
	packed, err := reader.Open(member)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(packed)
	if err != nil {
		return err
	}
	return safefile.Write(filepath.Join(into, member), content, safefile.PrivateFile)
}
