import csv

import pytest

from explain_eval.errors import UserError
from explain_eval.spatial.point_files import point_files, read_points
from explain_eval.spatial.point_format import PointFormat
from tests.intake.samples import save


def read(folder, text, **fmt):
    return read_points(save(folder / "p.csv", text).parent, PointFormat(**fmt))["original"]


@pytest.mark.parametrize(
    "text",
    [
        'Census year,Trading name,x coordinate,y coordinate,Location\n2018,Shop,144.9,-37.8,"(-37.8, 144.9)"',
        "\ufeffCensus year;Trading name;Business address;Longitude;Latitude\n2018;Shop;1 Lane;144.9;-37.8",
        "census_year;trading_name;latitude;longitude\n2018;Shop;-37.8;144.9",
        "Y,X,Name\n-37.8,144.9,Shop",
        "site,lat,lng\nShop,-37.8,144.9",
    ],
)
def test_usual_layouts_need_no_settings(text, tmp_path):
    places = read(tmp_path, text)
    assert (places.names, places.xy.tolist()) == (["Shop"], [[144.9, -37.8]])


def test_any_columns_can_be_named(tmp_path):
    text = "tree,east,north\noak,1,2"
    with pytest.raises(
        UserError, match=r"no x column among 'tree', 'east', 'north'.*x_column under \[points\]"
    ):
        read(tmp_path, text)
    assert read(tmp_path, text, name_column="Tree", x_column="east", y_column="north").xy.tolist() == [[1, 2]]


def test_rows_without_coordinates_are_counted_but_blank_rows_are_not(tmp_path):
    places = read(tmp_path, "name,x,y,kind\na,1,2,\nb,,2,\n,,,\n\nc,n/a,n/a,\n,,,shop\n,3,4,\n")
    assert (places.names, places.without_coordinates) == (["a", ""], 3)


def test_names_stay_text(tmp_path):
    places = read(tmp_path, "name,x,y\n007,1,1\nNA,1,1\n=1+1,1,1\nCafe\N{COMBINING ACUTE ACCENT},1,1")
    assert places.names == ["007", "NA", "=1+1", "Café"]


def test_no_break_spaces_in_names_become_plain(tmp_path):
    assert read(tmp_path, "name,x,y\nA\N{NO-BREAK SPACE}B,1,1").names == ["A B"]


def test_a_row_of_sums_is_no_place_but_a_business_called_total_is(tmp_path):
    assert read(tmp_path, "name,x,y\na,1,2\nb,3,4\nTotal,4,6").names == ["a", "b"]
    assert read(tmp_path, "name,x,y\na,1,2\nb,3,4\nTotal,2,3").names == ["a", "b", "Total"]


def test_companion_files_supply_orders_with_their_own_coordinates(tmp_path):
    for x, ending in enumerate(["", "_random", "_sortx", "_median"]):
        save(tmp_path / f"shops{ending}.csv", f"name,x,y\na,{x},0")
    orders = {order: places.xy[0, 0] for order, places in read_points(tmp_path, PointFormat()).items()}
    assert orders == {"original": 0, "random": 1, "sorted_x": 2, "median_first": 3}
    assert sorted(point_files(tmp_path)) == sorted(tmp_path.iterdir())


def test_unrelated_files_in_one_folder_are_refused(tmp_path):
    save(tmp_path / "parks.csv", "name,x,y\na,1,2")
    with pytest.raises(UserError, match=r"several point files \('p.csv', 'parks.csv'\)"):
        read(tmp_path, "name,x,y\na,1,2")


def test_the_real_coordinates_equal_pythons_float(shared_data):
    orders = read_points(shared_data / "points", PointFormat())
    for places, file in zip(orders.values(), point_files(shared_data / "points"), strict=True):
        rows = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))
        assert places.xy.tolist() == [[float(r["x coordinate"]), float(r["y coordinate"])] for r in rows]
        assert places.names == [row["Trading name"].strip() for row in rows]
    assert len(orders) == 4


def test_a_name_that_begins_like_a_footer_does_not_excuse_a_stray_comma(tmp_path):
    save(tmp_path / "p.csv", "name,x,y\nTotal Tools, Inc,1,2\n" + "a,3,4\n" * 20)
    with pytest.raises(UserError, match="line 2: 4 fields"):
        read_points(tmp_path, PointFormat())
