package update

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const checkEvery = 24 * time.Hour

// recent is false for a time to come, which a clock that was set back leaves behind.
func recent(moment time.Time) bool {
	age := time.Since(moment)
	return age >= 0 && age < checkEvery
}

// Check looks for a newer version. Without force, an answer of the last day will do.
func (u *Updater) Check(ctx context.Context, force bool) (Result, error) {
	r, err := u.configured()
	if err != nil {
		return Result{}, err
	}
	if !force && recent(r.Checked) {
		return u.compare(r.Offered), nil
	}
	result, _, err := u.ask(ctx, r)
	if err != nil {
		return result, err
	}
	return u.keep(ctx, result)
}

// release is an archive that a source offers.
type release struct {
	source source
	sum    string
}

// ask queries the source and remembers its answer.
func (u *Updater) ask(ctx context.Context, r *record) (Result, release, error) {
	address, err := parseSource(r.Source)
	if err != nil {
		return Result{}, release{}, err
	}
	from := source{address, r.PublicKey}
	sums, err := from.releases(ctx)
	if err != nil {
		outcome, installed := CheckFailed, Result{From: versionAt(u.root)}
		if errors.Is(err, errUnreachable) {
			outcome = Offline
		}
		return installed.with(outcome, "%v; %s stays", err, installed.From), release{}, nil
	}
	offered := slices.Sorted(maps.Keys(sums))
	result := u.compare(offered)
	return result, release{from, sums[result.To]}, u.change(ctx, func(r *record) { r.Checked, r.Offered = time.Now(), offered })
}

func (u *Updater) compare(offered []string) Result {
	installed := versionAt(u.root)
	compatible, major := choose(installed, offered)
	switch versions := (Result{From: installed, To: compatible}); {
	case compatible != "":
		return versions.with(Available, "%s can replace %s", compatible, installed)
	case major != "":
		return versions.with(UpToDate, "%s stays; %s is a new major version, so read its changelog and install it by hand", installed, major)
	default:
		return versions.with(UpToDate, "the source has nothing newer than %s", installed)
	}
}
