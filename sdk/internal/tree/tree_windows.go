package tree

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// start puts the leader in a job object before it runs. The job ends with our
// handle to it, so Windows needs no keeper.
func (t *Tree) start(cmd Command) error {
	job, err := newJob()
	if err != nil {
		return err
	}
	endJob := sync.OnceFunc(func() { _ = windows.CloseHandle(job) })
	process := &exec.Cmd{
		Path: cmd.Path, Args: cmd.Args, Env: append([]string{}, cmd.Env...), Dir: cmd.Dir,
		Stdin: cmd.Stdio[0], Stdout: cmd.Stdio[1], Stderr: cmd.Stdio[2],
		SysProcAttr: &syscall.SysProcAttr{
			CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
		},
	}
	if err := process.Start(); err != nil {
		endJob()
		return err
	}
	if err := resumeIn(job, process.Process.Pid); err != nil {
		_ = process.Process.Kill()
		_ = process.Wait()
		endJob()
		return err
	}
	outstayed := make(chan struct{})
	t.PID = process.Process.Pid
	t.stop = sync.OnceFunc(func() {
		time.AfterFunc(cmd.Grace, func() {
			close(outstayed)
			endJob()
		})
	})
	go func() {
		_ = process.Wait()
		select {
		case <-outstayed:
			t.end = ErrStopped
		default:
			t.end = exitStatus(process.ProcessState.ExitCode())
		}
		close(t.Exited)
		endJob()
		_ = os.RemoveAll(cmd.Scratch)
		close(t.Gone)
	}()
	return nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

// resumeIn assigns a suspended process to a job and lets it run. It resumes the
// process as a whole, because os/exec does not keep the handle of its thread.
func resumeIn(job windows.Handle, pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}
