"""The QEMU backend: a machine boots the image's own kernel, with its tree over virtiofs."""

import base64
import json
import os
import subprocess
import sys
from collections.abc import Sequence

from moorage_lab import launch, qmp
from moorage_lab.guest_agent import GuestAgent
from moorage_lab.machine import ROOT, Machine
from moorage_lab.state import Nic

MEMORY_MIB = 2048
_POOLING_MEMORY_MIB = 4096
# An emulated CPU offers virtualization of its own, which would pass for KVM.
_EMULATED_CPU = "qemu64,-svm,+ssse3,+sse4.1,+sse4.2,+aes,+pclmulqdq"
_ATTACH_TIMEOUT_S = 3600
# Emulated on a slow machine, udev finds the agent's port after systemd's usual 90 s.
_PATIENT = "systemd.default_device_timeout_sec=900"
# The chipset has a watchdog too, which would race the card for the name /dev/watchdog.
_ONE_WATCHDOG = "modules_load=i6300esb modprobe.blacklist=iTCO_wdt"
_SPARE_DISK_BYTES = 4 * 1024**3


class Qemu(Machine):
    def pids(self) -> list[int]:
        return self._system.pids()

    def exec(
        self, argv: Sequence[str], input: bytes | None, timeout: float
    ) -> subprocess.CompletedProcess[bytes]:
        self._require_power()
        return GuestAgent(self.folder / "agent.sock").exec(argv, input, timeout)

    def attach(self, argv: Sequence[str]) -> int:
        result = self.exec(argv, None, _ATTACH_TIMEOUT_S)
        sys.stdout.buffer.write(result.stdout)
        sys.stderr.buffer.write(result.stderr)
        return 128 - result.returncode if result.returncode < 0 else result.returncode

    def apply_disk(self, disk: int) -> None:
        monitor = self.folder / "qmp.sock"
        if disk in self.state.pulled:
            qmp.execute(monitor, "device_del", id=f"nvme{disk}")
        else:
            qmp.execute(monitor, "device_add", **self._nvme(disk))

    def _boot_command(self, credentials: dict[str, str]) -> list[str]:
        steps = [
            *self._prepare_root(self._virtiofsd("shared", str(self._shared_folder), "auto")),
            self._virtiofsd("root", ROOT, "always"),
            launch.JoinNetwork(self._switch.pid),
        ]
        images = self.lab.images
        tree = (images.host if self.state.is_host else images.controller)[-1]
        kernel = next(tree.glob("boot/vmlinuz-*"))
        options = f"shared=yes {_ONE_WATCHDOG}" if self.state.is_host else "shared=no"
        memory_mib = _POOLING_MEMORY_MIB if self.state.disks else MEMORY_MIB
        program, *basics = self._qemu(credentials)
        argv = [
            program,
            # It must come before the devices behind it.
            *(["-device", "intel-iommu,intremap=on"] if self.state.is_host else []),
            *basics,
            *("-machine", "q35,memory-backend=ram,kernel-irqchip=split"),
            *("-object", f"memory-backend-memfd,id=ram,size={memory_mib}M,share=on"),
            *("-kernel", str(self.home.inside(kernel))),
            *("-initrd", str(self.home.inside(images.initrd))),
            *("-append", f"console=ttyS0 quiet rw no_timer_check {_PATIENT} {options}"),
        ]
        for tag in ("root", "shared") if self.state.is_host else ("root",):
            argv += ["-chardev", f"socket,id={tag},path=/run/{tag}.sock"]
            argv += ["-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}"]
        if self.state.is_host:
            (self.folder / "watchdog.sock").unlink(missing_ok=True)
            steps[:0] = self._serve_watchdog("watchdog.sock")
            argv += [*self._spares(), "-device", "i6300esb", "-action", "watchdog=reset"]
            argv += self._blank_disks()
            argv += ["-chardev", f"socket,id=watchdog,path={self._inside}/watchdog.sock"]
            argv += ["-mon", "chardev=watchdog,mode=control"]
        return launch.command(steps, argv)

    @property
    def _cpus(self) -> int:
        """An emulated second CPU now and then loses its timer, and the boot hangs."""
        return 2 if self.lab.kvm else 1

    def _spares(self) -> list[str]:
        """A blank disk, a PCI device for which the host has no driver, and the other NICs."""
        disk = self.folder / "spare.img"
        disk.touch()
        os.truncate(disk, _SPARE_DISK_BYTES)
        return [
            *("-drive", f"if=none,id=spare,format=raw,discard=unmap,file={self.home.inside(disk)}"),
            *("-device", f"nvme,drive=spare,serial=SPARE-{self.name.upper()}"),
            *("-device", "edu"),
            *(word for nic in self.nics[1:] for word in self._nic(nic)),
        ]

    def _blank_disks(self) -> list[str]:
        """Each behind a port of its own, from which it can be pulled."""
        argv = []
        for disk in self.state.disks:
            image = self.home.inside(self.blank_image(disk))
            argv += ["-blockdev", f"file,node-name=disk{disk},discard=unmap,filename={image}"]
            argv += ["-device", f"pcie-root-port,id=bay{disk},chassis={disk}"]
            if disk not in self.state.pulled:
                argv += ["-device", json.dumps(self._nvme(disk))]
        return argv

    def _nvme(self, disk: int) -> dict[str, str]:
        names = {"id": f"nvme{disk}", "bus": f"bay{disk}", "drive": f"disk{disk}"}
        return {"driver": "nvme", "serial": self.serial(disk), **names}

    def _nic(self, nic: Nic) -> list[str]:
        return [
            *("-netdev", f"tap,id={nic},ifname={self.port(nic)},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev={nic},mac={self.nic_mac(nic)},romfile="),
        ]

    def _show_carrier(self, nic: Nic, present: bool) -> None:
        qmp.execute(self.folder / "qmp.sock", "set_link", name=nic, up=present)

    def _qemu(self, credentials: dict[str, str]) -> list[str]:
        """QEMU with a CPU, a serial port, a NIC and the agent's port, and nothing to boot."""
        argv = [
            *("qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none"),
            *("-smp", str(self._cpus), "-uuid", self.state.uuid),
            *("-accel", "kvm" if self.lab.kvm else "tcg"),
            *("-cpu", "host" if self.lab.kvm else _EMULATED_CPU),
            *("-serial", "stdio", "-device", "virtio-rng-pci"),
            *self._nic("management"),
            *("-chardev", f"socket,id=monitor,path={self._inside}/qmp.sock,server=on,wait=off"),
            *("-mon", "chardev=monitor,mode=control"),
            *("-chardev", f"socket,id=agent,path={self._inside}/agent.sock,server=on,wait=off"),
            *("-device", "virtio-serial-pci"),
            *("-device", "virtserialport,chardev=agent,name=lab.agent"),
        ]
        (self.folder / "credentials").mkdir(exist_ok=True)
        for name, value in credentials.items():
            encoded = base64.b64encode(value.encode()).decode()
            path = self.folder / "credentials" / name
            path.write_text(f"io.systemd.credential.binary:{name}={encoded}")
            argv += ["-smbios", f"type=11,path={self.home.inside(path)}"]
        (self.folder / "agent.sock").unlink(missing_ok=True)
        return argv

    def _started(self) -> bool:
        socket = self.folder / "agent.sock"
        if socket.exists() and self._folder_hangs:
            # The initrd has yet to mount the shared folder, and would hang on it.
            return GuestAgent(socket).exec(["true"], None, self._patience_s).returncode == 0
        return socket.exists()

    def _virtiofsd(self, tag: str, folder: str, cache: str) -> launch.Serve:
        argv = [
            *("/usr/libexec/virtiofsd", "--sandbox=chroot", "--log-level=error"),
            f"--shared-dir={folder}",
            f"--socket-path=/run/{tag}.sock",
            f"--cache={cache}",
        ]
        return launch.Serve(argv, ready=f"/run/{tag}.sock", log=f"{self._inside}/storage.log")
