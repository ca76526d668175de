package update

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"aead.dev/minisign"
	"golang.org/x/mod/semver"
)

const (
	checksumsName = "checksums.txt"
	archivePrefix = "guardrails_"
	archiveSuffix = "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

	maxListing      = 1 << 20
	maxArchive      = 256 << 20
	maxRedirects    = 10
	listingTimeout  = 30 * time.Second
	downloadTimeout = 30 * time.Minute
)

var (
	errUnreachable = errors.New("cannot reach the release source")
	errRedirect    = errors.New("refused a redirect")
)

// source is a folder on a web server, as GoReleaser fills it.
type source struct {
	address   *url.URL
	publicKey string
}

func parseSource(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || address.Hostname() == "":
		return nil, errors.New("the release source is not a web address\nhint: it starts with https://")
	case address.Scheme != "https" && !plainLoopback(address):
		return nil, fmt.Errorf("%s: a release source needs https, or http on loopback", shown(address))
	}
	return address, nil
}

// shown leaves out all that may be a credential. A token is often given as the user, or in the query.
func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

func plainLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost")
}

// checkRedirect lets no request that began with https leave it.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("%w: there are over %d", errRedirect, maxRedirects)
	}
	if next.URL.Scheme != "https" && (!plainLoopback(next.URL) || !plainLoopback(via[len(via)-1].URL)) {
		return fmt.Errorf("%w: it does not use https", errRedirect)
	}
	return nil
}

func (s source) get(ctx context.Context, name string, limit int64, to io.Writer) error {
	address := s.address.JoinPath(name)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	// A server that labels an archive as compressed for transport must not have it unzipped before it is hashed.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if failed, is := errors.AsType[*url.Error](err); is {
		failed.URL = shown(address)
	}
	if errors.Is(err, errRedirect) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreachable, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: status %d", shown(address), response.StatusCode)
	}
	size := response.ContentLength
	if size <= limit {
		size, err = io.Copy(to, io.LimitReader(response.Body, limit+1))
	}
	if size > limit {
		err = fmt.Errorf("is over %d MiB", limit>>20)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", shown(address), err)
	}
	return err
}

// releases maps each stable version for this platform to its archive's SHA-256. A signature covers the versions too,
// since they are in the files' names.
func (s source) releases(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	var listing, signature bytes.Buffer
	if err := s.get(ctx, checksumsName, maxListing, &listing); err != nil {
		return nil, err
	}
	if s.publicKey != "" {
		key, err := parseKey(s.publicKey)
		if err == nil {
			err = s.get(ctx, checksumsName+".minisig", maxListing, &signature)
		}
		if err != nil {
			return nil, err
		}
		if !minisign.Verify(key, listing.Bytes(), signature.Bytes()) {
			return nil, errors.New(checksumsName + " is not signed with the key that you set")
		}
	}
	return parseChecksums(listing.String())
}

// parseChecksums reads what sha256sum prints, and passes over the lines of other files.
func parseChecksums(listing string) (map[string]string, error) {
	sums, ours := map[string]string{}, false
	for line := range strings.Lines(strings.TrimPrefix(listing, "\ufeff")) {
		fields := strings.Fields(line)
		if len(fields) != 2 {
			continue
		}
		rest, named := strings.CutPrefix(strings.TrimLeft(fields[1], "*./"), archivePrefix)
		version, fits := strings.CutSuffix(rest, archiveSuffix)
		if !named || !fits {
			continue
		}
		if ours = true; semver.Canonical("v"+version) != "v"+version || semver.Prerelease("v"+version) != "" {
			continue
		}
		sum := strings.ToLower(fields[0])
		if raw, err := hex.DecodeString(sum); err != nil || len(raw) != sha256.Size || sums[version] != "" && sums[version] != sum {
			return nil, fmt.Errorf("%s does not have one SHA-256 for version %s", checksumsName, version)
		}
		sums[version] = sum
	}
	if !ours {
		return nil, fmt.Errorf("%s lists no %sVERSION%s", checksumsName, archivePrefix, archiveSuffix)
	}
	return sums, nil
}

// choose picks the highest of the newer versions with the same major number, and the highest of those with another.
func choose(installed string, offered []string) (compatible, major string) {
	for _, version := range offered {
		best := &compatible
		if semver.Major("v"+version) != semver.Major("v"+installed) {
			best = &major
		}
		if semver.Compare("v"+version, "v"+installed) > 0 && semver.Compare("v"+version, "v"+*best) > 0 {
			*best = version
		}
	}
	return compatible, major
}

// download saves a version's archive at path, and fails unless its hash is sum.
func (s source) download(ctx context.Context, version, sum, path string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = s.get(ctx, archivePrefix+version+archiveSuffix, maxArchive, io.MultiWriter(file, hash))
	if got := hex.EncodeToString(hash.Sum(nil)); err == nil && got != sum {
		err = fmt.Errorf("the archive's SHA-256 is %s, and %s has %s", got, checksumsName, sum)
	}
	return errors.Join(err, file.Close())
}
