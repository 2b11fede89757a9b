package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"daybreak/e2e/rig"
	"daybreak/internal/localpg"
)

// runTool runs one of PostgreSQL's programs, and returns what it printed.
func runTool(ctx context.Context, name string, args ...string) (string, error) {
	path, err := localpg.Tool(name)
	if err != nil {
		return "", err
	}
	output, err := exec.CommandContext(ctx, path, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return string(output), nil
}

// whileSuspended lets work pile up for a process, which then goes on without the cost of a start.
func whileSuspended(process *rig.Process, work func() error) error {
	if err := syscall.Kill(process.Pid(), syscall.SIGSTOP); err != nil {
		return err
	}
	return errors.Join(work(), syscall.Kill(process.Pid(), syscall.SIGCONT))
}

func residentMegabytes(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	kibibytes, err := numberAfter("VmRSS:", string(status))
	return kibibytes * 1024 / 1e6, err
}

func numberAfter(label, text string) (number float64, err error) {
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		return 0, fmt.Errorf("no number after %q in %q", label, text)
	}
	return number, nil
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// cpuTime is what all threads of a running process have used.
func cpuTime(pid int) (time.Duration, error) {
	const scheduled = 2 // This is how clock_getcpuclockid names a process's clock.
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduled), &used)
	return time.Duration(used.Nano()), err
}

// awaitRest lets a process finish what follows a start, such as its first checkpoint.
func (b *bench) awaitRest(process *rig.Process) error {
	// It looks for such work once a second. Figures at the least scales only show that a row runs.
	period, calm := time.Duration(min(b.Scale*10, 1)*float64(1200*time.Millisecond)), 40*time.Millisecond
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); {
		before, err := cpuTime(process.Pid())
		time.Sleep(period)
		after, failure := cpuTime(process.Pid())
		if err := errors.Join(err, failure); err != nil || after-before < calm {
			return err
		}
	}
	return errors.New("daybreak does not come to rest")
}

// children lists those of a process with one thread, including any that have ended and not been waited for.
func children(pid int) (pids []int, err error) {
	list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	if err != nil {
		return nil, err
	}
	for text := range strings.FieldsSeq(string(list)) {
		child, err := strconv.Atoi(text)
		if err != nil {
			return nil, err
		}
		pids = append(pids, child)
	}
	return pids, nil
}

// Places among the fields of /proc/PID/stat that follow the program's name.
const statParent, statChildrenUser, statChildrenSystem = 1, 13, 14

// tick is the unit of times in /proc.
const tick = 10 * time.Millisecond

// statSum adds up fields of a process's status.
func statSum(pid int, places ...int) (sum int, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, place := range places {
		n, err := strconv.Atoi(fields[place])
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}

// await polls until check passes. It gives up, with check's error, if one of the processes ends or patience runs out.
func await(ctx context.Context, interval time.Duration, check func() error, processes ...*rig.Process) error {
	for giveUp := time.Now().Add(patience); ; pause(interval) {
		err := check()
		if err == nil || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		for _, process := range processes {
			select {
			case <-process.Exited():
				return errors.Join(err, errors.New(process.Output()))
			default:
			}
		}
	}
}

// megabytesAtRest gives a process the time to return what it needed only for its last work.
func (b *bench) megabytesAtRest(process *rig.Process) (float64, error) {
	if err := b.awaitRest(process); err != nil {
		return 0, err
	}
	return residentMegabytes(process.Pid())
}
