<?php

use Illuminate\Database\Eloquent\Model;

class Author extends Model
{
}

class Book extends Model
{
    public function author()
    {
        return $this->belongsTo(Author::class);
    }
}

function catalogue(): array
{
    $books = Book::orderBy('id')->get();

    return $books->map(fn ($book) => "{$book->title} by {$book->author->name}")->all();
}
