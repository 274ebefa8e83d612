"""Keeps libraries off network drives, where LMDB's shared memory and locks do not hold."""

from pathlib import Path

import psutil

from indexer.errors import LibraryError

NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "9p", "ceph", "lustre"),
    *("glusterfs", "gpfs", "beegfs", "sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse"),
}


def refuse_network_drive(folder: Path) -> None:
    """`folder` is resolved, and need not exist."""
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    # The last of equal mount points is the one on top, as NFS is over the automounter.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    kind = mount.fstype.lower().removeprefix("fuse.") if mount else ""
    windows_share = folder.drive.startswith("\\\\") or (mount and "remote" in mount.opts.split(","))
    if windows_share or kind in NETWORK_FILE_SYSTEMS:
        raise LibraryError(
            f"{folder} is on a network drive, where LMDB can lose data. "
            "Keep the library on a local disk; the videos may stay where they are."
        )
