"""How to turn a table of users into a population."""

from typing import Literal

from pydantic import Field

from cext3.readers import limits
from cext3.readers.options import ColumnName, ColumnNames, ReadingOptions
from cext3.readers.source import DataSource


class UserColumns(ReadingOptions):
    """What the columns mean. What is left unset is guessed, and the guess is reported."""

    kind: Literal["embeddings", "interactions"] | None = None
    """Whether a row is a user, or one user's contact with one item."""
    user_column: ColumnName | None = None
    """The users' ids."""
    segment_column: ColumnName | None = None
    """The users' segments. Without one, the users are clustered."""
    weight_column: ColumnName | None = None
    """How much each user counts toward welfare and creators' pay."""
    coordinates: ColumnNames = ()
    """The columns of the embedding."""
    item_column: ColumnName | None = None
    """The items' ids, in a file of interactions."""
    rating_column: ColumnName | None = None
    """The strength of each interaction."""
    repeats: Literal["latest", "sum"] | None = None
    """What becomes of rows with the same user and item. Ratings are replaced; amounts add up."""
    time_column: ColumnName | None = None
    """When each interaction took place, which tells the latest rating."""
    time_format: str | None = None
    """The form of times that are neither numbers nor ISO 8601, such as `%d/%m/%Y %H:%M`."""
    segments: int = Field(10, ge=1, le=limits.SEGMENTS.most)
    """How many segments to find when the file names none."""
    scale: float | None = Field(None, gt=0)
    """Distance, in the file's units, at which a creator's relevance to a user falls to zero."""


class UserOptions(UserColumns):
    """A file's users, without its creators."""

    dimensions: int = Field(16, ge=2, le=256)
    """Size of the embedding that is made from interactions."""


class PlatformOptions(UserColumns):
    """A file's users and creators, and what to hold fixed when the game is fitted to them."""

    path: DataSource
    creators: DataSource | None = None
    """Creators' positions, beside users' embeddings."""
    items: DataSource | None = None
    """A table of the log's items, with their creators, their names or both."""
    creator_column: ColumnName | None = None
    """The creators' ids, in the log or in `items`."""
    relevance: Literal["distance", "dot", "cosine"] | None = None
    dimensions: int | None = Field(None, ge=2, le=limits.DIMENSIONS.most)
    temperature: float | None = Field(None, ge=2e-3, le=500)
    quality: bool = True
    """Whether creators differ in quality, as the log suggests."""
    seed: int = Field(0, ge=0)
