"""What no import can carry over, whatever described the VM."""


def of_firmware(uefi: bool, tpm: bool) -> list[str]:
    lost = []
    if uefi:
        lost.append(
            "UEFI variables start empty, so the guest boots by its disk's default loader, "
            "and keys that were enrolled for Secure Boot must be enrolled again."
        )
    if tpm:
        lost.append(
            "The TPM starts empty. Have the recovery key of BitLocker, "
            "or of anything else that was sealed to it."
        )
    return lost
