"""Loading weapon tables from CSV and TOML."""

import re

import pytest

from crepe_adapters.tactics import Mode, Weapon, load_weapons

VALID_CSV = (
    "name,snap_cost,snap_accuracy,damage,ammo,weight\nÉpée gun,25,16,46,20,2.5\nRock,,,,,1\n"
)


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV,
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        VALID_CSV.replace("\n", "\r"),
        "My weapons;;\n\n" + VALID_CSV.replace(",", ";").replace(".", ",") + ";;;;;\n",
        VALID_CSV.replace(",", "\t").replace("snap_cost", "Snap Cost (%)").replace("name", "NAME"),
        VALID_CSV.replace("2.5", '"2,5"').replace("25", " 25%").replace(",,,,,", ",-,-,,,"),
        '["Épée gun"]\nsnap_cost = 25\nSnap_Accuracy = 16\ndamage = 46\nammo = 20\nweight = 2.5\n'
        "[Rock]\nweight = 1",
    ],
)
def test_load_weapons_accepts_common_csv_dialects_and_toml(tmp_path, text):
    path = tmp_path / ("weapons.toml" if text[0] == "[" else "weapons.csv")
    path.write_bytes(text.encode())
    gun = Weapon("Épée gun", snap=Mode(25, 16), damage=46, ammo=20, weight=2.5)
    assert load_weapons(path) == {"Épée gun": gun, "Rock": Weapon("Rock", weight=1)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (VALID_CSV.encode("utf-16"), "another encoding"),
        (VALID_CSV.encode("cp1252"), "another encoding"),
        (VALID_CSV.replace("46", "lots").encode(), "line 2: damage must be a number"),
        (VALID_CSV.replace("2.5", "2,5").encode(), "line 2: a cell is in a column with no title"),
        (VALID_CSV.replace("46", "1.200").encode(), "line 2: damage is '1.200'"),
        (VALID_CSV.replace(",16", ",").encode(), "line 2: snap needs both"),
        (VALID_CSV.replace("ammo", "amo").encode(), "line 1: a column"),
        ((VALID_CSV + "Rock\n").encode(), "line 4: 'Rock' is duplicated"),
    ],
)
def test_invalid_csv_error_names_the_line_and_the_cause(tmp_path, content, cause):
    (tmp_path / "weapons.csv").write_bytes(content)
    with pytest.raises(ValueError, match=re.escape(cause)):
        load_weapons(tmp_path / "weapons.csv")


def read_weapon_table(tmp_path, text):
    path = tmp_path / ("weapons.toml" if "=" in text else "weapons.csv")
    path.write_text(text, encoding="utf-8")
    return load_weapons(path)


@pytest.mark.parametrize(
    "label",
    ["Total", "TOTALS", "sum", "Subtotal", "Sub-total:", "Grand Total", "Average", "Total :"],
)
@pytest.mark.parametrize("row", [",{},#DIV/0!", "{},,66", "Rifles {},,66"])
def test_summary_row_is_skipped(tmp_path, label, row):
    text = f"id,name,damage\n1,Total War,40\n{row.format(label)}\n2,Sumpit,26\n"
    weapons = read_weapon_table(tmp_path, text)
    assert {name: weapon.damage for name, weapon in weapons.items()} == {
        "Total War": 40,
        "Sumpit": 26,
    }


@pytest.mark.parametrize(
    "title",
    [
        "#",
        "Range",
        "Kills",
        "Image",
        "Sprite",
        "Last edited",
        "Damage type",
        "Burst accuracy",
        "Класс",
    ],
)
def test_unknown_column_or_key_is_skipped(tmp_path, title):
    expected = {"Club": Weapon("Club", damage=7)}
    assert read_weapon_table(tmp_path, f"{title},name,damage,{title}\nx,Club,7,y\n") == expected
    assert (
        read_weapon_table(tmp_path, f'title = "a"\n[Club]\n"{title}" = 1\ndamage = 7') == expected
    )


@pytest.mark.parametrize(
    ("title", "suggestion"),
    [
        ("damge", "damage"),
        ("Dmg", "damage"),
        ("wieght", "weight"),
        ("Weight (kg)", "weight"),
        ("SnapCost", "snap_cost"),
        ("Accuracy (aimed)", "aimed_accuracy"),
        ("auto acc", "auto_accuracy"),
        ("Accuracy", r"\w+_accuracy"),
    ],
)
def test_misspelt_column_or_key_raises_with_a_suggestion(tmp_path, title, suggestion):
    for text in (f"name,price,{title}\nClub,1,7\n", f'[Club]\n"{title}" = 7'):
        with pytest.raises(ValueError, match=f"line 1: .* is it '{suggestion}'"):
            read_weapon_table(tmp_path, text)


def test_title_row_with_a_name_cell_is_not_the_header(tmp_path):
    text = "Name,My weapons\n\nname,damage\nClub,7\n"
    assert read_weapon_table(tmp_path, text) == {"Club": Weapon("Club", damage=7)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[weapons.Club]\ndamage = 7", "'club' is a nested table"),
        ("[Gun.snap]\ncost = 7", "'snap' is a nested table"),
        ("[Club]\ndamage = 7\nDamage = 8", "damage, is duplicated"),
        ("damage = 7", "damage must be of type dict"),
    ],
)
def test_misplaced_toml_value_raises(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_weapon_table(tmp_path, text)
