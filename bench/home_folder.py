"""A made-up home folder, and short queries with the file that its owner would mean. The answers are model-labelled.

The checkouts and the virtual environment have the names of real trees on this machine. All files are empty.
"""

import os
import sysconfig
import time
from pathlib import Path

DAY = 86400

# By folder: names, each with its age in days.
OWN_FILES = {
    "": ".bashrc:90 .bash_history:0 .profile:700 .vimrc:200 .gitconfig:300 .tmux.conf:400 todo.txt:1",
    ".ssh": "config:60 id_ed25519:800 id_ed25519.pub:800 known_hosts:3",
    "Desktop": "shopping list.txt:2 Screenshot from 2025-11-02.png:40",
    "Documents": "resume.pdf:120 cover-letter.odt:118 passport-scan.pdf:900 budget.ods:6 notes.md:1 Lease.pdf:400",
    "Documents/Old": "resume-2019.pdf:2200 budget-2021.ods:1500 notes.md:1300 lease-draft.docx:430",
    "Documents/Taxes/2023": "return.pdf:620 W2.pdf:680 receipts.zip:640",
    "Documents/Taxes/2024": "return.pdf:260 W2.pdf:320 donations.csv:280",
    "Documents/Health": "vaccination-record.pdf:500 dentist-invoice.pdf:75 insurance_card.jpg:300",
    "Documents/Car": "registration.pdf:200 CarInsurancePolicy.pdf:150 tyre-invoice.pdf:380",
    "Documents/Thesis": "thesis.tex:20 thesis.pdf:19 thesis.aux:19 thesis.log:19 references.bib:25 chapter1.tex:50",
    "Documents/Recipes": "lasagna.md:210 crème-brûlée.md:95 sourdough bread.md:30",
    "Documents/Work": "Annual Report.docx:15 annual-report-draft-v2.docx:22 Q3-roadmap.pptx:70 meeting-notes.md:4",
    "Downloads": "invoice-8841.pdf:3 debian-12.5.0-amd64-netinst.iso:280 boarding-pass.pdf:9 manual.pdf:170 "
    "resume (1).pdf:125 dataset.tar.gz:33",
    "Pictures": "avatar.png:600 wallpaper.jpg:340",
    "Pictures/2024/Lisbon": "IMG_2041.jpg:430 IMG_2042.jpg:430 tram.jpg:429",
    "Pictures/2025/Wedding": "IMG_3310.jpg:160 first-dance.mp4:160",
    "Music/Miles Davis/Kind of Blue": "01 So What.flac:1100 03 Blue in Green.flac:1100 cover.jpg:1100",
    "Videos": "conference-talk.mkv:240",
    "bin": "backup.sh:45",
    "src/shop": ".gitignore:100 package.json:8 README.md:30 docker-compose.yml:55 .env:14",
    "src/shop/app/controllers": "UserController.js:2 CartController.js:5",
    "src/shop/app/views": "checkout.html:7 invoice.html:12",
    "src/shop/test/output/run1": "results.txt:0 report.xml:0",
    "src/shop/dist": "UserController.js:0 checkout.html:0 bundle.js:0",
    "src/shop/node_modules/resolve": "package.json:0 README.md:0 index.js:0",
    "src/shop/node_modules/react/cjs": "react.development.js:0",
    "src/shop/node_modules/todo": "package.json:0 notes.md:0 budget.js:0",
    ".cache/thumbnails/large": "resume.pdf.png:0 avatar.png.png:0 tram.jpg.png:0 wallpaper.jpg.png:0",
    ".cache/browser/entries": "passport:0 invoice:0 lease:0 thesis:0",
    ".config/nvim": "init.lua:18",
    ".local/share/Trash/files": "resume.pdf:2 budget.ods:4 todo.txt:1 backup.sh:3 boarding-pass.pdf:5",
    ".local/share/Trash/info": "resume.pdf.trashinfo:2 budget.ods.trashinfo:4 todo.txt.trashinfo:1",
}

QUERIES = {
    "res": "Documents/resume.pdf",
    "resume": "Documents/resume.pdf",
    "bashrc": ".bashrc",
    "vimrc": ".vimrc",
    "gitconf": ".gitconfig",
    "tmux": ".tmux.conf",
    "todo": "todo.txt",
    "notes": "Documents/notes.md",
    "budget": "Documents/budget.ods",
    "lease": "Documents/Lease.pdf",
    "passport": "Documents/passport-scan.pdf",
    "cover": "Documents/cover-letter.odt",
    "cover let": "Documents/cover-letter.odt",
    "shopping": "Desktop/shopping list.txt",
    "screenshot": "Desktop/Screenshot from 2025-11-02.png",
    "tax": "Documents/Taxes",
    "w2": "Documents/Taxes/2024/W2.pdf",
    "return.pdf": "Documents/Taxes/2024/return.pdf",
    "donat": "Documents/Taxes/2024/donations.csv",
    "vacc": "Documents/Health/vaccination-record.pdf",
    "dentist": "Documents/Health/dentist-invoice.pdf",
    "car ins": "Documents/Car/CarInsurancePolicy.pdf",
    "invoice": "Downloads/invoice-8841.pdf",
    "thesis": "Documents/Thesis/thesis.tex",
    "thesis pdf": "Documents/Thesis/thesis.pdf",
    "bib": "Documents/Thesis/references.bib",
    "creme": "Documents/Recipes/crème-brûlée.md",
    "bread": "Documents/Recipes/sourdough bread.md",
    "annual report": "Documents/Work/Annual Report.docx",
    "roadmap": "Documents/Work/Q3-roadmap.pptx",
    "meeting": "Documents/Work/meeting-notes.md",
    "boarding": "Downloads/boarding-pass.pdf",
    "debian iso": "Downloads/debian-12.5.0-amd64-netinst.iso",
    "dataset": "Downloads/dataset.tar.gz",
    "down": "Downloads",
    "pic": "Pictures",
    "avatar": "Pictures/avatar.png",
    "wall": "Pictures/wallpaper.jpg",
    "lisbon": "Pictures/2024/Lisbon",
    "wedding": "Pictures/2025/Wedding",
    "so what": "Music/Miles Davis/Kind of Blue/01 So What.flac",
    "talk": "Videos/conference-talk.mkv",
    "backup": "bin/backup.sh",
    "usercon": "src/shop/app/controllers/UserController.js",
    "checkout": "src/shop/app/views/checkout.html",
    "package.json": "src/shop/package.json",
    "compose": "src/shop/docker-compose.yml",
    "init.lua": ".config/nvim/init.lua",
    "known": ".ssh/known_hosts",
    "argparse": "src/cpython/Lib/argparse.py",
    "fanotify": "src/linux/include/uapi/linux/fanotify.h",
    "architecture": "src/warpfind/docs/architecture.md",
}


def _touch(path: Path, days: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - days * DAY,) * 2)


def _copy_names(source: Path, target: Path) -> None:
    for folder, folders, names in os.walk(source):
        folders[:] = [name for name in folders if not name.startswith("build") and not name.endswith("-packages")]
        for name in names:
            _touch(target / Path(folder).relative_to(source) / name, 1)


def make(home: Path) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    _copy_names(library, home / "src/cpython/Lib")
    _copy_names(library, home / "src/shop/venv/lib")
    _copy_names(Path("/usr/include/linux"), home / "src/linux/include/uapi/linux")
    _copy_names(Path(__file__).resolve().parent.parent, home / "src/warpfind")
    for folder, files in OWN_FILES.items():
        name = ""
        for word in files.split():
            name, _, days = f"{name} {word}".strip().partition(":")
            if days:
                _touch(home / folder / name, int(days))
                name = ""
    _touch(home / "src/shop/venv/pyvenv.cfg", 1)
    _touch(home / "src/shop/.git/HEAD", 1)
    (home / "src/shop/.gitignore").write_text("dist/\n")
