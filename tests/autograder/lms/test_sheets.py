from datetime import datetime

import pytest

from mercer.base.errors import MercerError
from mercer.base.times import parse_time, zone_named
from mercer.gradebook.students import Person
from mercer.lms.people import Directory
from mercer.lms.sheets import read_sheet
from mercer.lms.table import as_text

ROSTER = "id,first_name,last_name,email\ns001,Zoë,Test,a@example.edu\n007,Two,Test,b@example.edu\n"
PEOPLE = [Person(("s001",), "Zoë", "Test", "a@example.edu"), Person(("007",), "Two", "Test", "b@example.edu")]


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "sheet.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_sheet(tmp_path / "sheet.csv")

    return read


@pytest.mark.parametrize(
    "data",
    [
        ROSTER.encode("utf-8-sig"),
        ROSTER.encode("cp1252"),
        ROSTER.replace(",", "\t").encode("utf-16"),
        "sep=;\r\n" + ROSTER.replace(",", ";").replace("\n", "\r\n"),
        ROSTER.replace("\n", "\r"),
        ROSTER.replace(",", " , "),
        "Class list, autumn\n\n" + ROSTER + ",,,\n\nExported from the registry\n",
        ROSTER.replace("\n", ",,\n").replace("007", '="007"'),
        ROSTER.replace("id,first_name,last_name,email", "Student ID,First Name,Surname,E-mail"),
        'email,name,id\na@example.edu,"Test, Zoë",s001\nb@example.edu,"Test, Two",007',
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, data):
    assert [person for person, _ in read(data).people] == PEOPLE


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no header row"),
        ("s001,Zoë\ns002,Two\n", "no header row"),
        ("id,name\n", "lists no students"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (ROSTER + "s001,Other,Test,\n", "two students, on lines 2 and 4"),
        (ROSTER + ",Nameless,Test,\n", "line 4: Nameless Test has no id"),
        (ROSTER.replace("007", "1.23457E+11"), "line 3: a spreadsheet has rounded"),
        ("id,name\ns001,Test, Zoë\n", "line 2, has more cells"),
    ],
)
def test_a_faulty_roster_is_refused_with_its_line(read, data, cause):
    with pytest.raises(MercerError, match=cause):
        read(data)


def test_canvas_rows_that_are_not_students_are_passed_over(read):
    sheet = read(
        "Student,ID,SIS User ID,SIS Login ID,Section,hw (5)\n,,,,,Manual Posting\n"
        '    Points Possible,,,,,33.00\n"Test, One",101.0,9001,s001,A,\n'
    )
    assert [person for person, _ in sheet.people] == [Person(("s001", "9001"), "One", "Test", lms_id="101")]


def test_a_translated_moodle_worksheet_is_read_by_position(read):
    sheet = read(
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
        'Teilnehmer/in71,One Test,a@example.edu,Zur Bewertung abgegeben,,"33,00",Ja,"Montag, 1. April 2030, 10:00",-,\n'
    )
    assert (sheet.lms.name, sheet.columns["grade"]) == ("moodle", 4)
    assert sheet.people[0][0] == Person((), "", "One Test", "a@example.edu", participant="71")


def test_namesakes_are_told_apart_by_id_and_never_by_guess():
    one, two = Person(("a",), "Zoë", "Test", lms_id="1"), Person(("b",), "Zoë", "Test", lms_id="2")
    directory = Directory([one, two])
    assert directory.find(Person(last_name="testzoe", lms_id="2")) == [two]
    assert directory.find(Person(last_name="testzoe", lms_id="3")) == []
    assert directory.find(Person(last_name="Zoe Test")) == [one, two]


@pytest.mark.parametrize(
    "text",
    ["2030-04-01 13:05 +0200", "2030-04-01T11:05:00Z", "Monday, 1 April 2030, 1:05 PM", "2030-04-01 11:05:00.0 UTC"],
)
def test_times_become_utc(text):
    assert parse_time(text, zone_named("Europe/Berlin"), "x") == datetime(2030, 4, 1, 11, 5)


@pytest.mark.parametrize("text", ["01/04/2030 10:00", "1 April", "2030-04-01 10:00 IST", "soon"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(MercerError, match="Write it like"):
        parse_time(text, None, "x")


def test_formulas_become_text_and_numbers_stay_numbers():
    assert [as_text(cell) for cell in ("=1+1", " @x", "-2.5", "-", "")] == ["'=1+1", "' @x", "-2.5", "-", ""]
